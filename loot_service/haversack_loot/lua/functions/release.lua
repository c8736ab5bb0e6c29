-- Frees a once key whose request was refused, unless another request has taken it since.
--
-- keys: the once key's ticket
-- args: the refused request's ticket
local store = require("store")

return function(keys, args)
  store.delete_if(keys[1], args[1])
end
