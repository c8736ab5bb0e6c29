items:
  gem: {name: Gems, max_stack: 999999, tags: [Currency]}
  shard: {name: Star Shards, max_stack: 999999, tags: [Currency]}
  ticket: {name: Box Ticket, max_stack: 999, tags: [Currency]}
  aurora: {name: Aurora, tags: [Hero, Rarity.Legendary], max_owned: 1}
  bastion: {name: Bastion, tags: [Hero, Rarity.Legendary], max_owned: 1}
  scout: {name: Scout, tags: [Hero, Rarity.Rare], max_owned: 1}
  manual: {name: Training Manual, max_stack: 9999}
  festival_robe: {name: Festival Robe, tags: [Rarity.Epic]}

templates:
  player:
    containers:
      wallet: {kind: list, accepts: [Currency], auto_place: true}
      roster: {kind: list, accepts: [Hero], auto_place: true}
      storage: {kind: list, rejects: [Hero], auto_place: true}
      mail: {kind: list, capacity: 100, sealed: true}
    items: [gem x1600]

tables:
  aurora_banner:
    name: Aurora's banner
    from: 2026-12-01T00:00Z
    until: 2099-01-01T00:00Z
    cost: [{item: gem, count: 160}]
    entries:
      - {table: five_star, weight: 0.6, pity: {counter: five_star, starts_at: 74, step: 0.06, certain_at: 90, resets: [four_star]}}
      - item: scout
        weight: 5.1
        pity: {counter: four_star, certain_at: 10}
        limit: {count: 1, otherwise: {item: shard, count: 2}}
      - {item: manual, weight: 94.3}
  five_star:
    entries:
      # The 50/50: after a miss, the next is certain.
      - item: aurora
        pity: {counter: featured, certain_at: 2}
        limit: {count: 1, otherwise: {item: shard, count: 25}}
      - {item: bastion, limit: {count: 1, otherwise: {item: shard, count: 25}}}
  festival_box:
    box: true
    cost: [{item: ticket}]
    entries:
      - {item: festival_robe, weight: 1}
      - {item: gem, weight: 2, count: 100}
      - {item: manual, weight: 7, count: 3}
  daily_stage:
    entries:
      - {item: ticket, limit: {count: 3, per_seconds: 86400, otherwise: {item: manual}}}
