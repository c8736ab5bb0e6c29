-- Gives a pending roll its final status, and moves the player's pity with it. Only the first call counts.
--
-- keys:    a roll's, and then the bucket's outbox, flags and reviews of pity
-- request: id, owner; `body`, the roll with its status, and `keep_ms`; the delivery's `answer`, if any, and
--          `answer_ms`; in_doubt; pity_after
-- returns: nil; or if it was closed already, the roll as stored
local entry = require("entry")
local outbox = require("outbox")
local store = require("store")

return entry.wrap(function(keys, request)
  local roll = store.roll(keys, request.id, request.owner)

  local at_us = store.pending_since(roll)
  if not at_us then
    return store.read(roll)
  end
  store.set_counters({ id = request.owner, pity = roll.pity, pity_reviews = keys[#keys] }, request.pity_after)
  if request.answer then
    store.put(roll.answer, request.answer, request.answer_ms)
  end
  store.close(roll, at_us, request.body, store.now_ms() + request.keep_ms, request.in_doubt)
  store.end_pending(roll)
  if request.has_ledger then
    local expires_at = string.format("%d", store.now_ms() + request.keep_ms)
    local closed =
      { body = request.body, at_us = at_us, stacks = store.read(roll)[4], expires_at = expires_at }
    outbox.roll({ owner = request.owner, outbox = keys[9], flags = keys[10] }, "closed", closed)
  end
  return nil
end)
