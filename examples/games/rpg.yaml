items:
  gold: {name: Gold, max_stack: 1000000, tags: [Currency]}
  chaos_orb: {name: Chaos Orb, max_stack: 999, tags: [Currency]}
  whetstone: {name: Whetstone, max_stack: 999, tags: [Currency]}
  ruby: {name: Ruby, max_stack: 20, tags: [Gem]}
  sword:
    name: Sword
    size: [1, 3]
    tags: [Weapon, Rarity.Rare]
    containers:
      sockets:
        kind: equipment
        closed_slots: 3
        slots:
          first: {accepts: [Gem], max_count: 1}
          second: {accepts: [Gem], max_count: 1}
          third: {accepts: [Gem], max_count: 1}
  kings_band: {name: The King's Band, tags: [Ring, Rarity.Unique], max_owned: 1, binds: pickup}
  stash_tab:
    name: Stash Tab
    tags: [Tab]
    max_owned: 3
    binds: pickup
    container: {kind: grid, size: [12, 12], sealed: true, rejects: [Tab]}

templates:
  player:
    binds_items: true
    containers:
      purse: {kind: list, accepts: [Currency], auto_place: true}
      tabs: {kind: list, accepts: [Tab], auto_place: true}
      bag: {kind: grid, size: [12, 5], rejects: [Tab], auto_place: true}
      gear: {kind: equipment, slots: {weapon: [Weapon], ring: [Ring]}}
    items: [gold x5000, chaos_orb x5, whetstone x200, ruby x4]
  dungeon:
    lifetime_seconds: 3600
    containers:
      ground: {kind: ground}
  merchant:
    vendor: merchant

vendors:
  merchant:
    currency: gold
    offers:
      stash_tab: {buy_price: 1000, endless: true}
      chaos_orb: {buy_price: 200, endless: true}
      sword: {sell_price: 50}
      ruby: {sell_price: 20}

tables:
  zombie:
    pick: each
    max_drops: 2
    entries:
      - {item: sword, chance: 20%, attributes: {damage: [8, 12]}, modifiers: new_sword}
      - {item: gold, chance: 60%, count: [5, 40]}
      - {item: ruby, chance: 5%}
  king:
    pick: each
    entries:
      - {item: sword, attributes: {damage: [14, 20]}, modifiers: new_sword}
      - {item: kings_band}
  new_sword:
    pick: each
    entries: [{table: affixes}, {modifier: sockets, slots: [1, 3]}]
  affixes:
    rolls: [1, 2]
    unique: true
    entries:
      - {modifier: flaming, weight: 5, set: {fire: [3, 9]}}
      - {modifier: swift, weight: 4, set: {speed: [0.05, 0.2]}}
      - {modifier: vampiric, weight: 1, set: {leech: [1, 3]}, min_level: 20}
  reroll:
    cost: [{item: chaos_orb}]
    entries: [{modifier: cleansed, unset: [fire, speed, leech]}]
    also: [affixes]
  upgrade:
    cost: [{item: whetstone}]
    pick: first
    entries:
      - {modifier: sharpened, chance: 70%, increment: {plus: {by: 1, at_most: 15}}}
      - {modifier: broken, chance: 50%, destroy: true}

sources:
  zombie_king: {table: king, level_override: 25}
  shambler: {table: zombie, level_override: 5}
