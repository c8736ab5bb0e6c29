# yaml-language-server: $schema=schema.json
sources:
  wolf: {table: wolf_drops}

tables:
  wolf_drops:
    rolls: [1, 2]
    chance: 0.9
    # A weight is a share of the total, not a percentage. `haversack odds . wolf` prints the real chances.
    entries:
      - {item: wolf_pelt, weight: 12, count: [1, 2]}
      - {item: health_potion, weight: 5}
      - {item: short_sword, weight: 2, level_offset: [-1, 1]}
      - {item: round_shield, weight: 1, min_level: 3}
    materials:
      - {item: gold, count: [3, 12]}
