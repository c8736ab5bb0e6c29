-- keys:    the player's turn and pity
-- returns: {"counters", the counters}, or {"busy", id} while a pending roll may still move them
local store = require("store")

return function(keys)
  local pending = store.get(keys[1])
  if pending then
    return { "busy", pending }
  end
  return { "counters", store.counters(keys[2]) }
end
