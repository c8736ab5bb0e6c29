-- Records a roll as pending, unless it has been recorded. A player has one pending roll at a time,
-- and it must start from the counters as they stand: so no step of pity is skipped or taken twice.
--
-- keys:    a roll's
-- request: id, owner, body, stacks, delivery, has_player, pity_before; `until_ms`, its receipt's expiry
-- returns: {"recorded", when, in microseconds}, {"earlier", the roll as stored}, {"expired"}, or
--          {"blocked", the player's pending roll, or "" if the counters have moved}
local entry = require("entry")
local store = require("store")

return entry.wrap(function(keys, request)
  local roll = store.roll(keys, request.id, request.owner)

  local earlier = store.read(roll)
  if earlier then
    return { "earlier", earlier }
  end
  -- A record outlives its receipt. Past that, its absence no longer shows that there never was one.
  local now_us = store.now_us()
  if now_us / 1000 >= request.until_ms then
    return { "expired" }
  end
  local pending_id = request.has_player and store.get(roll.pending_roll)
  if pending_id then
    return { "blocked", pending_id }
  end
  if not store.has_counters(roll.pity, request.pity_before) then
    return { "blocked", "" }
  end

  store.record(roll, request, now_us)
  return { "recorded", now_us }
end)
