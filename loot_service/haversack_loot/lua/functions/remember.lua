-- Notes a fact about one life of an owner: that a once key has been used, or that it has a lifetime.
-- A note about a later life takes the place of an earlier one's, and never the reverse.
--
-- keys: the owner's index, the note, and the bucket's reviews
-- args: the owner, when its life began, the note's lifetime or "0" for none, and how soon to review the
--       owner or "0" for no need
local store = require("store")

return function(keys, args)
  local index, note, reviews = keys[1], keys[2], keys[3]
  local owner, life, lifetime_ms, review_ms = args[1], args[2], args[3], args[4]

  if tonumber(store.get(note) or "0") < tonumber(life) then
    store.put(note, life, lifetime_ms)
    store.list(index, note)
  end
  if review_ms ~= "0" then
    store.review_within(reviews, owner, tonumber(review_ms))
  end
end
