# yaml-language-server: $schema=schema.json
# What each kind of owner is made of.
templates:
  player:
    binds_items: true
    containers:
      # Items that are given no container try these two in order, so coins never take up a cell.
      wallet: {kind: list, accepts: [Item.Currency], auto_place: true}
      bag: {kind: grid, size: [14, 8], auto_place: true}
      gear:
        kind: equipment
        slots:
          head: [Item.Armor.Head]
          body: [Item.Armor.Body]
          main_hand: [Item.Weapon, Item.Tool]
          off_hand: [Item.Shield, Item.Weapon.Dagger, Item.Tool.Light]
          ring_left: [Item.Ring]
          ring_right: [Item.Ring]
      hotbar: {kind: hotbar, capacity: 5}
      stash: {kind: grid, size: [10, 10], auto_rotate: true}
      # Sealed, so that nothing is spent from it before it is claimed.
      mail: {kind: list, capacity: 50, deposit: open, sealed: true}
    items:
      - {item: gold, count: 100}
      - {item: health_potion, count: 2}
      - {item: torch, container: bag, attributes: {fuel: 100}}
      - {item: homeward_scroll, bound: true}

  mule:
    max_weight: 120
    containers:
      left: {kind: grid, size: [6, 6], auto_place: true}
      right: {kind: grid, size: [6, 6], auto_place: true}

  zone:
    containers:
      ground: {kind: ground, drop_lifetime_seconds: 300}

  chest:
    containers:
      contents: {kind: grid, size: [8, 6], auto_place: true, deposit: open, withdraw: open}

  corpse:
    lifetime_seconds: 900
    containers:
      remains: {kind: list, auto_place: true, withdraw: open}

  guild:
    containers:
      bank:
        kind: grid
        size: [12, 10]
        auto_place: true
        rejects: [Item.Quest]
        deposit: members
        withdraw: members

  blacksmith:
    vendor: blacksmith
    containers:
      stock: {kind: grid, size: [12, 8], auto_place: true}
    items:
      - {item: iron_sword, count: 2, level: 5}
      - {item: greatsword, level: 8}
      - {item: wooden_shield, count: 2}
      - {item: chain_shirt, level: 5}
      - {item: backpack}

  jeweller:
    vendor: jeweller
    containers:
      stock: {kind: list, auto_place: true}
    items:
      - {item: runeblade, level: 10, contents: [jade]}
