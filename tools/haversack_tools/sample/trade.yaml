# yaml-language-server: $schema=schema.json
vendors:
  # Its offers are in prices.csv.
  blacksmith: {currency: gold, resells: true}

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
