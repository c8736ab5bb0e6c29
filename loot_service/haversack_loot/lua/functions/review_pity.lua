-- Ends the review of a player's pity, and sets another while there is any. That of a player which ended
-- with a lifetime is the last of its data to go.
--
-- keys:    the player's pity, the note that it has a lifetime, its log and index, and the bucket's
--          reviews of pity
-- request: player, is_gone; `expires_at_ms`, when its lifetime runs or ran out, 0 for never or nil if that
--          is forgotten; `least_ms` and `most_ms`, the time between reviews
local entry = require("entry")
local store = require("store")

-- When a key expires, or 0 if it is absent.
local function end_of(key)
  local expiry = store.expiry_of(key)
  return expiry == store.NO_EXPIRY and math.huge or math.max(expiry, 0)
end

return entry.wrap(function(keys, request)
  local pity, mortal, log, index, reviews = unpack(keys)
  local player, is_gone, expiry = request.player, request.is_gone, request.expires_at_ms
  local least_ms, most_ms = request.least_ms, request.most_ms
  local is_mortal = (expiry and expiry > 0) or (not expiry and store.exists(mortal))

  -- The id may have been taken again since the player was looked for. But whatever has set counters since
  -- then has left a log or a receipt, so the new player's are safe.
  local rest_ends_at_ms = math.max(end_of(log), end_of(index))
  if not store.exists(pity) or (is_gone and is_mortal and rest_ends_at_ms == 0) then
    store.delete(pity)
    store.delete(mortal)
    store.cancel_review(reviews, player)
  elseif is_mortal then
    store.put(mortal, "1")
    store.review_again(reviews, player, is_gone and rest_ends_at_ms or expiry, least_ms, most_ms)
  else
    store.delete(mortal)
    store.review_again(reviews, player, math.huge, least_ms, most_ms)
  end
end)
