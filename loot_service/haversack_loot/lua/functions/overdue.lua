-- Hands the sweeper rolls that have been pending for too long, or the reaper owners due for review.
--
-- keys:    a bucket's pending rolls, or its reviews
-- args:    how long is too long, and the most to return
-- returns: "id:owner" for each roll, or the owners
local store = require("store")

return function(keys, args)
  return store.take_overdue(keys[1], tonumber(args[1]), args[2])
end
