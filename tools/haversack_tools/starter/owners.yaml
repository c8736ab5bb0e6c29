# yaml-language-server: $schema=schema.json
templates:
  player:
    containers:
      bag: {kind: grid, size: [10, 6], auto_place: true}
      gear: {kind: equipment, slots: {main_hand: [Item.Weapon], off_hand: [Item.Shield]}}
    items:
      - {item: health_potion, count: 2}
  zone:
    containers:
      ground: {kind: ground, drop_lifetime_seconds: 300}
