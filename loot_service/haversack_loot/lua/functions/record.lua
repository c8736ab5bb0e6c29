-- Records a roll as pending, unless it has been recorded. A player has one pending roll at a time,
-- and it must start from the counters as they stand: so no step of pity is skipped or taken twice.
-- All of them are compared, since another version of the tables may count the same thing under another name.
--
-- keys:    a roll's
-- request: id, owner, body, stacks, delivery, has_player; `until_ms`, its receipt's expiry; `counters`,
--          all of the player's as the roll read them, or nil if it uses none
-- returns: {"recorded", when, in microseconds}, {"earlier", the roll as stored}, {"expired"}, or
--          {"blocked", the player's pending roll, or "" if the counters have moved}
local entry = require("entry")
local store = require("store")

local function are_unchanged(pity, read)
  local stored, count = store.counters(pity), 0
  for position = 1, #stored, 2 do
    if read[stored[position]] ~= stored[position + 1] then
      return false
    end
  end
  for _ in pairs(read) do
    count = count + 1
  end
  return count == #stored / 2
end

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
  if request.counters and not are_unchanged(roll.pity, request.counters) then
    return { "blocked", "" }
  end

  store.record(roll, request, now_us)
  return { "recorded", now_us }
end)
