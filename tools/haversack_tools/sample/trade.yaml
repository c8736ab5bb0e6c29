# yaml-language-server: $schema=schema.json
vendors:
  # Its offers are in prices.csv.
  blacksmith: {currency: gold, resells: true}
  jeweller:
    currency: gold
    resells: true
    offers:
      runeblade: {buy_price: 400, sell_price: 120, scales_with: {attribute: durability, full: 100}}
      garnet: {buy_price: 30, sell_price: 10, restock: {count: 5, per_seconds: 3600}}
      jade: {buy_price: 45, sell_price: 15}
      warden_signet: {price: [gold_ring, {tag: Item.Gem, count: 3}], endless: true}
      parcel: {buy_price: 5, endless: true, contents: [rye_loaf x2], limit: {count: 1, per_seconds: 86400}}

recipes:
  health_potion:
    inputs: [{tag: Item.Material.Herb, count: 2}, {item: grave_dust}]
    outputs: [{item: health_potion}]
  bone_dagger:
    inputs: [{item: bone_shard, count: 5}]
    outputs: [{item: bone_dagger}]
  iron_sword:
    inputs: [{item: iron_ingot, count: 3}, {item: linen_strip}]
    tools: [{tag: Item.Tool.Hammer}]
    outputs: [{item: iron_sword, level: 5, attributes: {durability: 100, crafted: true}}]
