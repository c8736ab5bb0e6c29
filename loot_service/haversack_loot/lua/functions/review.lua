-- Ends an owner's review. The pity of one that had a lifetime goes once the owner and its log are gone;
-- and while anything that could outlast it is left, another review is set.
--
-- keys: the owner's index, the note that it has a lifetime, its pity, its log, and the bucket's reviews
-- args: the owner; when it expires, "0" for never, or "gone"; the least and the most time between reviews
local store = require("store")

local NO_EXPIRY = -1

return function(keys, args)
  local index, mortal, pity, log, reviews = unpack(keys)
  local owner, expiry, least_ms, most_ms = args[1], args[2], tonumber(args[3]), tonumber(args[4])
  local is_gone, is_lasting = expiry == "gone", expiry == "0"
  local is_mortal = not is_gone and not is_lasting

  -- A roll made since the owner was looked for has left a log, so a new owner's pity is safe.
  local ends_pity = is_gone and store.exists(mortal) and not store.exists(log)
  if ends_pity then
    store.delete(pity)
  end
  if ends_pity or is_lasting then
    store.delete(mortal)
    store.unlist(index, mortal)
  elseif is_mortal and store.exists(pity) then
    store.put(mortal, "1", "0")
    store.list(index, mortal)
  end

  store.cancel_review(reviews, owner)
  if store.expiry_of(index) == NO_EXPIRY or (is_mortal and store.exists(index)) then
    local awaited = is_gone and store.expiry_of(log) or tonumber(expiry)
    local wait_ms = awaited > 0 and math.min(awaited - store.now_ms(), most_ms) or most_ms
    store.review_within(reviews, owner, math.max(wait_ms, least_ms))
  end
end
