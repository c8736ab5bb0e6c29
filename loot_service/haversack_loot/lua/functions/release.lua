-- Frees a once key whose request was refused, or whose receiver's life is over, unless another request
-- has taken it since.
--
-- keys: the receiver's index, and the once key's ticket or its spent mark
-- args: what that held
local store = require("store")

return function(keys, args)
  if store.delete_if(keys[2], args[1]) then
    store.unlist(keys[1], keys[2])
  end
end
