-- Stops waiting for a roll whose record is gone, as after an eviction. It would block its player for good.
--
-- keys: a roll's
-- args: id, owner
local store = require("store")

return function(keys, args)
  local roll = store.roll(keys, args[1], args[2])
  if not store.pending_since(roll) then
    store.end_turn(roll)
  end
end
