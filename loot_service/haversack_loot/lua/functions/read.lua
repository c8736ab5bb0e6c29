-- keys:    a roll's
-- args:    id, owner
-- returns: the roll as stored, or nil
local store = require("store")

return function(keys, args)
  return store.read(store.roll(keys, args[1], args[2]))
end
