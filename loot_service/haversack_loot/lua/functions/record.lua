-- Records a roll as pending, unless it has been recorded. A player has one pending roll at a time,
-- and it must start from the counters as they stand: so no step of pity is skipped or taken twice.
--
-- keys:    a roll's
-- args:    id, owner, the roll, its stacks, its delivery, its ticket's expiry, "1" for a player's roll,
--          and then the counters that it started from, in pairs
-- returns: {"recorded", when, in microseconds}, {"earlier", the roll as stored},
--          {"busy", the pending roll's id}, {"stale", the counters} or {"expired"}
local store = require("store")

local FIRST_COUNTER = 8

return function(keys, args)
  local roll = store.roll(keys, args[1], args[2])
  local body, stacks, delivery, ticket_expiry = args[3], args[4], args[5], tonumber(args[6])
  local takes_turn = args[7] == "1"

  local earlier = store.read(roll)
  if earlier then
    return { "earlier", earlier }
  end
  -- A record outlives its ticket. Past that, its absence no longer shows that there never was one.
  local now_us = store.now_us()
  if now_us / 1000 >= ticket_expiry then
    return { "expired" }
  end
  local pending = takes_turn and store.get(roll.turn)
  if pending then
    return { "busy", pending }
  end
  for index = FIRST_COUNTER, #args, 2 do
    if store.misses(roll.pity, args[index]) ~= args[index + 1] then
      return { "stale", store.counters(roll.pity) }
    end
  end

  store.record(roll, body, stacks, delivery, takes_turn, now_us)
  return { "recorded", now_us }
end
