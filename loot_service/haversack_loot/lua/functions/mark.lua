-- Settles a pending roll, and moves the player's pity with it. Only the first mark counts.
--
-- keys:    a roll's, and then the bucket's reviews of pity
-- args:    id, owner, the roll with its status, how long to keep it, the delivery's answer or "",
--          how long to keep that, "1" if it is in doubt, and then the counters afterwards, in pairs
-- returns: nil; or if an earlier mark stands, the roll as stored
local store = require("store")

local FIRST_COUNTER = 8

return function(keys, args)
  local roll = store.roll(keys, args[1], args[2])
  local body, keep_ms, answer, answer_ms = args[3], tonumber(args[4]), args[5], args[6]

  local at_us = store.pending_since(roll)
  if not at_us then
    return store.read(roll)
  end
  store.set_counters({ id = args[2], pity = roll.pity, pity_reviews = keys[#keys] }, args, FIRST_COUNTER)
  if answer ~= "" then
    store.put(roll.answer, answer, answer_ms)
  end
  store.close(roll, at_us, body, store.now_ms() + keep_ms, args[7] == "1")
  store.end_turn(roll)
  return nil
end
