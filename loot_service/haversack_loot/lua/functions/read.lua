-- Reads one roll.
--
-- keys:    a roll's
-- request: id, owner
-- returns: the roll as stored, or nil
local entry = require("entry")
local store = require("store")

return entry.wrap(function(keys, request)
  return store.read(store.roll(keys, request.id, request.owner))
end)
