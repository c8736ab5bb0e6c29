-- Ends the review of a player's pity, and sets another while there is any. That of a player which ended
-- with a lifetime is the last of its data to go.
--
-- keys: the player's pity, the note that it has a lifetime, its log and index, and the bucket's reviews of
--       pity
-- args: the player; "1" if it is gone; when its lifetime runs or ran out, "0" for never or "" if that is
--       forgotten; and the least and the most time between reviews
local store = require("store")

-- 0 if the key is absent.
local function end_of(key)
  local expiry = store.expiry_of(key)
  return expiry == store.NO_EXPIRY and math.huge or math.max(expiry, 0)
end

return function(keys, args)
  local pity, mortal, log, index, reviews = unpack(keys)
  local player, is_gone, expiry = args[1], args[2] == "1", tonumber(args[3])
  local least_ms, most_ms = tonumber(args[4]), tonumber(args[5])
  local is_mortal = (expiry and expiry > 0) or (not expiry and store.exists(mortal))

  -- The id may have been taken again since the player was looked for. But whatever has set counters since
  -- then has left a log or a receipt, so the new player's are safe.
  local rest_ends_at_ms = math.max(end_of(log), end_of(index))
  if not store.exists(pity) or (is_gone and is_mortal and rest_ends_at_ms == 0) then
    store.delete(pity)
    store.delete(mortal)
    store.cancel_review(reviews, player)
  elseif is_mortal then
    store.put(mortal, "1", "0")
    store.review_again(reviews, player, is_gone and rest_ends_at_ms or expiry, least_ms, most_ms)
  else
    store.delete(mortal)
    store.review_again(reviews, player, math.huge, least_ms, most_ms)
  end
end
