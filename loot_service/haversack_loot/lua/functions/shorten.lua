-- Lets the log forget a finished roll sooner.
--
-- keys: a roll's
-- args: id, owner, and how much longer to keep it at the most
local store = require("store")

return function(keys, args)
  store.shorten(store.roll(keys, args[1], args[2]), store.now_ms() + tonumber(args[3]))
end
