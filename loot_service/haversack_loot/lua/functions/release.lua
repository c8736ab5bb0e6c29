-- Removes what is stored under a once key, unless another request has taken its place.
--
-- keys:    the receiver's index, and the once key's receipt or its format 1 key
-- request: `starting`, how the value to remove starts
local entry = require("entry")
local store = require("store")

return entry.wrap(function(keys, request)
  local index, key = unpack(keys)
  local value = store.get(key)
  if value and value:sub(1, #request.starting) == request.starting then
    store.delete(key)
    store.unlist(index, key)
  end
end)
