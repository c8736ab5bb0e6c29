-- Ends the review of a receiver's once keys, and sets another while any could outlast the receiver.
--
-- keys: the receiver's index, and the bucket's reviews of once keys
-- args: the receiver; when it expires, or "0" if it never does or is gone; and the least and the most
--       time between reviews
local store = require("store")

return function(keys, args)
  local index, reviews = keys[1], keys[2]
  local owner, expiry, least_ms, most_ms = args[1], tonumber(args[2]), tonumber(args[3]), tonumber(args[4])

  if store.expiry_of(index) == store.NO_EXPIRY or (expiry > 0 and store.exists(index)) then
    store.review_again(reviews, owner, expiry > 0 and expiry or math.huge, least_ms, most_ms)
  else
    store.cancel_review(reviews, owner)
  end
end
