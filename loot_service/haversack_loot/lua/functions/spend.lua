-- Marks a once key as used in one life of its receiver. A later life's mark takes the place of an earlier
-- one's, and never the reverse.
--
-- keys: the receiver's index, the mark, and the bucket's reviews of once keys
-- args: the receiver, when its life began, the mark's lifetime or "0" for none, and how soon to review
--       the receiver or "0" for no need
local store = require("store")

return function(keys, args)
  local index, mark, reviews = keys[1], keys[2], keys[3]
  local owner, life, lifetime_ms, review_ms = args[1], args[2], args[3], args[4]

  if tonumber(store.get(mark) or "0") < tonumber(life) then
    store.put(mark, life, lifetime_ms)
    store.list(index, mark)
  end
  if review_ms ~= "0" then
    store.review_within(reviews, owner, tonumber(review_ms))
  end
end
