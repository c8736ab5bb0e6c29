items:
  rouble: {name: Roubles, max_stack: 500000, tags: [Money]}
  round: {name: 5.45 Round, max_stack: 60, weight: 0.01, tags: [Ammo]}
  magazine:
    name: 30-Round Magazine
    size: [1, 2]
    tags: [Part.Magazine]
    container: {kind: list, accepts: [Ammo], max_count: 30, sealed: true}
  scope: {name: Scope, size: [2, 1], weight: 0.4, tags: [Part.Scope]}
  carbine:
    name: Carbine
    size: [4, 2]
    weight: 3
    tags: [Gun]
    containers:
      mods: {kind: equipment, slots: {optic: [Part.Scope], magazine: [Part.Magazine]}}
  rig:
    name: Chest Rig
    size: [3, 3]
    weight: 1
    tags: [Rig]
    containers:
      left: {kind: grid, size: [1, 2], auto_place: true}
      right: {kind: grid, size: [1, 2], auto_place: true}
      pouch: {kind: grid, size: [2, 2], auto_place: true}
  secure_case:
    name: Secure Case
    size: [2, 2]
    tags: [Secure]
    max_owned: 1
    container: {kind: grid, size: [2, 2], rejects: [Gun, Part.Scope], sealed: true}
  bolts: {name: Bolts, weight: 0.2, tags: [Junk]}
  wire: {name: Wire, weight: 0.2, tags: [Junk]}
  graphics_card: {name: Graphics Card, size: [2, 1], weight: 0.6}
  policy: {name: Insurance Policy, max_stack: 20, properties: {returns_after_seconds: 5}}

templates:
  player:
    max_weight: 30
    containers:
      gear: {kind: equipment, slots: {primary: [Gun], rig: [Rig]}}
      pockets: {kind: grid, size: [4, 1], auto_place: true}
      # Apart from the gear, so that death leaves it.
      secure: {kind: equipment, slots: {case: [Secure]}}
      stash: {kind: grid, size: [10, 20], sealed: true, auto_rotate: true}
      insurer: {kind: list, sealed: true}
      mail: {kind: list, sealed: true}
    items:
      - {item: rouble, count: 20000, container: stash}
      - {item: carbine, container: gear, contents: [{item: magazine, contents: [round x30]}]}
      - {item: rig, container: gear}
      - {item: secure_case, container: secure}
  corpse:
    lifetime_seconds: 3600
    containers:
      remains: {kind: list, auto_place: true, withdraw: open}
  trader:
    vendor: trader

vendors:
  trader:
    currency: rouble
    offers:
      round: {buy_price: 5, endless: true}
      policy: {buy_price: 500, endless: true}
      rig: {buy_price: 2000, endless: true}
      carbine: {buy_price: 9000, sell_price: 3000, endless: true, contents: [magazine]}
      magazine: {sell_price: 100}
      graphics_card: {sell_price: 15000}
      scope: {price: [{tag: Junk, count: 2}], sell_price: 800, endless: true, limit: {count: 1, per_seconds: 86400}}

tables:
  toolbox:
    rolls: 2
    entries: [{item: bolts, weight: 3}, {item: wire, weight: 2}]
  safe:
    pick: each
    entries:
      - {item: rouble, count: [500, 3000]}
      - {item: graphics_card, chance: 5%}
