-- Ends an owner's review. The pity of one that ended with a lifetime goes once its log has; and while
-- anything that could outlast the owner is left, another review is set.
--
-- keys: the owner's index, the note that it has a lifetime, its pity, its log, and the bucket's reviews
-- args: the owner; "1" if it is gone; when its lifetime runs or ran out, "0" for never or "" if that is
--       forgotten; and the time between reviews: the least, the most, and the most while it has pity
local store = require("store")

local NO_EXPIRY = -1

return function(keys, args)
  local index, mortal, pity, log, reviews = unpack(keys)
  local owner, is_gone, expiry = args[1], args[2] == "1", tonumber(args[3])
  local least_ms, most_ms, most_with_pity_ms = tonumber(args[4]), tonumber(args[5]), tonumber(args[6])
  local was_noted = store.exists(mortal)
  local is_mortal = (expiry and expiry > 0) or (not expiry and was_noted)

  -- The id may have been taken again since the owner was looked for. But then a roll has left a log,
  -- and SetPity has removed the note, so the new owner's pity is safe.
  if is_gone and is_mortal and was_noted and not store.exists(log) then
    store.delete(pity)
  end
  local has_pity = store.exists(pity)
  if is_mortal and has_pity then
    store.put(mortal, "1", "0")
    store.list(index, mortal)
  elseif was_noted then
    store.delete(mortal)
    store.unlist(index, mortal)
  end

  store.cancel_review(reviews, owner)
  if
    has_pity
    or store.expiry_of(index) == NO_EXPIRY
    or (is_mortal and not is_gone and store.exists(index))
  then
    local wait_ms = has_pity and math.min(most_ms, most_with_pity_ms) or most_ms
    local awaited = is_gone and store.expiry_of(log) or expiry
    if is_mortal and awaited ~= NO_EXPIRY then
      wait_ms = math.min(wait_ms, awaited - store.now_ms())
    end
    store.review_within(reviews, owner, math.max(wait_ms, least_ms))
  end
end
