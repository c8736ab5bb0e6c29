-- Stops waiting for a roll whose record is gone, as after an eviction. It would block its player for good.
--
-- keys:    a roll's
-- request: id, owner
local entry = require("entry")
local store = require("store")

return entry.wrap(function(keys, request)
  local roll = store.roll(keys, request.id, request.owner)
  if not store.pending_since(roll) then
    store.end_pending(roll)
  end
end)
