-- Remembers that a once key has been used, beyond its ticket.
--
-- keys: the receiver's index, and the spent mark
-- args: its lifetime, or "0" for ever
local store = require("store")

return function(keys, args)
  if store.put_if_absent(keys[2], "1", args[1]) then
    store.list(keys[1], keys[2])
  end
end
