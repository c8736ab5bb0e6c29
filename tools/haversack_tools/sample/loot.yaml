# yaml-language-server: $schema=schema.json
# A weight is a share of its table's total, not a percentage. `haversack odds` prints the real chances.
sources:
  skeleton: {table: skeleton_common, tags: [Enemy.Undead]}
  skeleton_captain: {table: skeleton_common, tags: [Enemy.Undead, Enemy.Elite], quantity: 1.5, guaranteed: true}
  barrow_king:
    table: boss_hoard
    level_override: 20
    tags: [Enemy.Undead, Enemy.Boss]
    guaranteed_items: [{item: crypt_key}, {item: moon_pearl, count: [20, 40]}]
  crypt_chest: {table: chest, drop_mode: table_only}
  altar: {drop_mode: guaranteed_only, guaranteed_items: [{item: wisp_jar}]}
  fortune_teller: {table: fortunes, cost: [{item: lantern_token, count: 5}]}

pools:
  Era.Embers: {table: ember_rewards}
  Era.Frost: {table: frost_rewards}

tables:
  common_drops:
    name: Common drops
    entries:
      - {item: health_potion, weight: 25}
      - {item: mana_potion, weight: 15}
      - {item: linen_strip, weight: 20, count: [1, 3]}
      - {item: rye_loaf, weight: 10, forbidden_tags: [Enemy.Undead]}

  skeleton_common:
    name: Skeleton
    parents: [common_drops]
    rolls: [1, 3]
    chance: 0.8
    entries:
      - {item: bone_shard, weight: 100, count: [1, 4]}
      - {item: rusty_sword, weight: 20, chance: 0.8, level_offset: [-2, 2], attributes: {durability: [20, 60]}}
      - {item: wooden_shield, weight: 15, max_level: 15}
      - {item: leather_cap, weight: 12}
      - {item: grave_scythe, weight: 6, min_level: 5}
      - {item: gold_ring, weight: 5, chance: 0.5, luck_factor: 1}
      - {table: gems, weight: 10, required_tags: [Enemy.Elite]}
      - {nothing: true, weight: 15, luck_factor: -0.5}
    materials:
      - {item: gold, weight: 100, count: [5, 25]}
      - {item: grave_dust, weight: 25, count: [1, 2]}
    also: [festival]

  gems:
    name: Gems
    entries:
      - {item: garnet, weight: 12}
      - {item: jade, weight: 7}
      - {item: star_opal, weight: 1, luck_factor: 2}

  festival:
    name: Lantern festival
    entries:
      - {item: lantern_token, count: [1, 2], required_tags: [Event.Lanterns]}

  boss_hoard:
    name: The Barrow King's hoard
    rolls: [2, 3]
    unique: true
    entries:
      - {item: chain_shirt, weight: 30}
      - {item: yew_bow, weight: 25}
      - {table: gems, weight: 25}
      - item: greatsword
        weight: 15
        level_offset: [0, 3]
        attributes:
          damage: [38, 52]
          critical_chance: [0.02, 0.08]
          element: [{value: none, weight: 6}, {value: frost, weight: 3}, {value: ember, weight: 1}]
          origin: barrow
      - {item: barrow_crown, weight: 5, luck_factor: 0.5}
    materials:
      - {item: gold, weight: 3, count: [150, 300]}
      - {item: ember_core, weight: 1}
    material_rolls: 2

  chest:
    name: Crypt chest
    parents: [common_drops]
    rolls: [3, 5]
    entries:
      - {item: iron_ore, weight: 25, count: [2, 6]}
      - {item: marsh_mint, weight: 15, count: [1, 4]}
      - {item: red_cap, weight: 15, count: [1, 4]}
      - {item: arrow, weight: 15, count: [10, 30]}
      - {item: torch, weight: 10}
      - {item: herb_pouch, weight: 4}
      - {item: backpack, weight: 3}
      - {table: gems, weight: 5}
    materials:
      - {item: gold, count: [20, 60]}

  loot_box:
    name: Moonlit coffer
    entries:
      - {item: dawnbringer, weight: 1, pity: {counter: legendary, starts_at: 40, step: 0.05, certain_at: 60}}
      - {table: coffer_rares, weight: 9, pity: {counter: rare, certain_at: 10, renamed_from: [blue]}}
      - {item: health_potion, weight: 45, count: [2, 4]}
      - {item: iron_ingot, weight: 45, count: [1, 3]}

  coffer_rares:
    name: Rare coffer prizes
    entries: [{item: jade_ring}, {item: yew_bow}, {item: backpack}]

  lost_post:
    name: A courier's satchel
    entries:
      - {item: parcel, weight: 9, contents: [{item: gold, count: 50}]}
      - item: parcel
        contents:
          - item: runeblade
            level: 10
            attributes: {durability: 80}
            contents: [{item: garnet, container: sockets, slot: pommel}]
          - {item: homeward_scroll, bound: true}

  ember_rewards:
    name: Age of Embers
    entries: [{item: ember_core, weight: 1}, {item: iron_ore, weight: 4, count: [3, 8]}]

  frost_rewards:
    name: Age of Frost
    entries: [{item: frost_fragment, weight: 4, count: [2, 5]}, {item: star_opal, weight: 1}]

  # Each row drops on its own chance, until three have.
  wight:
    name: Barrow wight
    pick: each
    max_drops: 3
    entries:
      - {item: crypt_key, chance: 0.05, limit: {count: 1, per_seconds: 86400, counter: daily_key}}
      - {item: runeblade, chance: 0.1, modifiers: blade_modifiers}
      - {item: ember_core, chance: 0.25, source_level: true}
      - {item: bone_dagger, chance: 0.25, level: 5}
      - {item: bone_shard, count: [0, 3]}
      - {table: harvest_fair}

  harvest_fair:
    name: Harvest fair
    from: 2027-09-24T18:00Z
    until: 2027-09-27T06:00Z
    entries:
      - {item: rye_loaf, weight: 9}
      - {item: lantern_token, from: 2027-09-26T00:00Z, until: 2027-09-27T00:00Z}

  blade_modifiers:
    name: A runeblade's affixes and sockets
    pick: each
    entries:
      - {table: affixes}
      - {slots: [1, 2], chance: 0.3}

  affixes:
    name: Affixes
    rolls: [1, 2]
    unique: true
    entries:
      - {modifier: keen, weight: 6, set: {critical_chance: [0.02, 0.08]}}
      - {modifier: heavy, weight: 3, increment: {damage: [2, 6]}}
      - {modifier: frozen, weight: 1, set: {element: frost}, min_level: 10}

  # These two are for Grant with a target.
  reforge:
    name: Reforge
    cost: [{item: grave_dust, count: 10}]
    entries: [{modifier: cleansed, unset: [critical_chance, damage, element]}]
    also: [affixes]

  temper:
    name: Temper
    cost: [{item: ember_core}]
    pick: first
    entries:
      - {modifier: tempered, chance: 0.6, increment: {temper: {by: 1, at_most: 10}}}
      - {modifier: dulled, chance: 0.75, increment: {temper: {by: -1, at_least: 0}}}
      - {modifier: shattered, destroy: true}

  fortunes:
    name: The fortune teller's box
    box: true
    entries:
      - {item: warden_signet}
      - {item: star_opal, weight: 4}
      - {item: gold, weight: 15, count: 100}

  vigil:
    name: The Warden's vigil
    cost: [{item: moon_pearl, count: 10}]
    entries:
      - {table: vigil_rings, weight: 2, pity: {counter: vigil, certain_at: 30, resets: [vigil_gem]}}
      - {table: gems, weight: 10, pity: {counter: vigil_gem, certain_at: 10}}
      - {item: mana_potion, weight: 88}

  vigil_rings:
    name: Rings of the vigil
    entries:
      - item: warden_signet
        pity: {counter: vigil_signet, certain_at: 2}
        limit: {count: 2, otherwise: {item: frost_fragment, count: 20}}
      - {item: jade_ring}
