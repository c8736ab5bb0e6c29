-- Reads a player's counters.
--
-- keys:    the player's pending roll and pity
-- returns: {"counters", the counters}, or {"blocked", id} while a pending roll may still move them
local store = require("store")

return function(keys)
  local pending_roll, pity = unpack(keys)
  local pending_id = store.get(pending_roll)
  if pending_id then
    return { "blocked", pending_id }
  end
  return { "counters", store.counters(pity) }
end
