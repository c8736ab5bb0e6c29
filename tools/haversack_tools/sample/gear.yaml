# yaml-language-server: $schema=schema.json
# Items with more rules than sit well in a sheet. The plain ones are in items.csv.
items:
  rusty_sword:
    name: Rusty Sword
    size: [1, 3]
    weight: 3
    tags: [Item.Weapon.Sword]
    properties: {icon: rusty_sword.svg, socket: hand_r, animations: {equip: draw_sword, unequip: sheathe}}
  iron_sword: {name: Iron Sword, size: [1, 3], weight: 3.5, tags: [Item.Weapon.Sword]}
  bone_dagger: {name: Bone Dagger, size: [1, 2], weight: 0.8, tags: [Item.Weapon.Dagger]}
  greatsword: {name: Greatsword, size: [2, 4], weight: 8, tags: [Item.Weapon.Sword, Rarity.Rare], blocks: [off_hand]}
  yew_bow: {name: Yew Bow, size: [2, 3], weight: 1.5, tags: [Item.Weapon.Bow, Rarity.Uncommon], blocks: [off_hand]}
  grave_scythe:
    name: Grave Scythe
    shape: ["##",
            "#.",
            "#."]
    weight: 5
    tags: [Item.Weapon.Polearm, Rarity.Epic]
    blocks: [off_hand]
    binds: equip
  dawnbringer:
    name: Dawnbringer
    size: [1, 4]
    weight: 4
    tags: [Item.Weapon.Sword, Rarity.Legendary]
    binds: equip
    notify_on_pickup: true
    unrecorded_attributes: [durability]
  runeblade:
    name: Runeblade
    size: [1, 3]
    weight: 3
    tags: [Item.Weapon.Sword, Rarity.Epic]
    containers:
      sockets:
        kind: equipment
        slots:
          pommel: {accepts: [Item.Gem], max_count: 1}
          guard: {accepts: [Item.Gem], max_count: 1}
          ricasso: {accepts: [Item.Gem], max_count: 1}
          fuller: {accepts: [Item.Gem], max_count: 1}
        closed_slots: 2

  wooden_shield: {name: Wooden Shield, size: [2, 2], weight: 4, tags: [Item.Shield]}
  leather_cap: {name: Leather Cap, size: [2, 2], weight: 0.7, tags: [Item.Armor.Head]}
  chain_shirt: {name: Chain Shirt, size: [2, 3], weight: 9, tags: [Item.Armor.Body, Rarity.Uncommon]}
  barrow_crown:
    name: Barrow Crown
    size: [2, 1]
    weight: 1.2
    tags: [Item.Armor.Head, Rarity.Legendary]
    binds: pickup
    notify_on_pickup: true
  gold_ring: {name: Gold Ring, weight: 0.01, tags: [Item.Ring, Rarity.Rare], notify_on_pickup: true}
  jade_ring: {name: Jade Ring, weight: 0.01, tags: [Item.Ring, Rarity.Uncommon]}
  warden_signet:
    name: Warden's Signet
    tags: [Item.Ring, Rarity.Epic]
    max_owned: 2
    max_worn: 1
    renamed_from: [old_signet]

  torch:
    name: Torch
    size: [1, 2]
    weight: 0.5
    tags: [Item.Tool.Light]
    properties: {icon: torch.svg, socket: hand_l, animations: {equip: raise_torch, unequip: lower_torch}}
  pickaxe:
    name: Pickaxe
    shape: ["###",
            ".#.",
            ".#."]
    weight: 4
    tags: [Item.Tool.Pick]
  smith_hammer: {name: Smith's Hammer, size: [1, 2], weight: 2, tags: [Item.Tool.Hammer]}
  crypt_key: {name: Crypt Key, weight: 0.1, tags: [Item.Quest], equippable: false}
  wisp_jar: {name: Wisp in a Jar, weight: 0.4, tags: [Item.Tool.Light], lifetime_seconds: 3600}

  backpack:
    name: Backpack
    size: [2, 2]
    weight: 1
    tags: [Item.Bag]
    equippable: false
    container: {kind: grid, size: [4, 4], max_weight: 30, auto_rotate: true}
  herb_pouch:
    name: Herb Pouch
    weight: 0.1
    tags: [Item.Bag]
    equippable: false
    container: {kind: list, capacity: 6, accepts: [Item.Material.Herb]}
  parcel:
    name: Parcel
    tags: [Item.Bag]
    equippable: false
    container: {kind: list, max_count: 100, sealed: true}
