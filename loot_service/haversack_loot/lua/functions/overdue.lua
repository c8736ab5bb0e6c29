-- Hands the sweeper rolls that have been pending for too long.
--
-- keys:    a bucket's pending rolls
-- args:    how long is too long, and the most to return
-- returns: "id:owner" for each
local store = require("store")

return function(keys, args)
  return store.take_overdue(keys[1], tonumber(args[1]), args[2])
end
