-- Sets some of a player's counters, once for each request id.
--
-- keys:    the player's pending roll and pity, the request's receipt, the player's index, and the bucket's
--          reviews of pity, outbox and flags
-- request: player, counters, expected, fingerprint, receipt_ms; too_late_at_ms, or nil for never; with a
--          ledger, its `change`
-- returns: {"counters", all of them}, {"blocked", the pending roll's id, or "" if the counters are not as
--          expected}, {"reused"}, {"too_late"} or {"too_many"}
local constants = require("constants")
local entry = require("entry")
local outbox = require("outbox")
local store = require("store")

local function count_added(pity, counters)
  local added = 0
  for counter, misses in pairs(counters) do
    local was_set, is_set = store.misses(pity, counter) ~= "0", misses ~= "0"
    if was_set ~= is_set then
      added = added + (is_set and 1 or -1)
    end
  end
  return added
end

return entry.wrap(function(keys, request)
  local pending_roll, pity, receipt, index, reviews = unpack(keys)
  local player =
    { id = request.player, pity = pity, pity_reviews = reviews, outbox = keys[6], flags = keys[7] }

  local earlier = store.get(receipt)
  if earlier and earlier ~= request.fingerprint then
    return { "reused" }
  elseif not earlier and request.too_late_at_ms and store.now_ms() > request.too_late_at_ms then
    return { "too_late" }
  end
  local pending_id = store.get(pending_roll)
  if pending_id then
    return { "blocked", pending_id }
  end
  if not earlier then
    if not store.has_counters(pity, request.expected) then
      return { "blocked", "" }
    end
    local added = count_added(pity, request.counters)
    if added > 0 and store.counter_count(pity) + added > constants.PITY_COUNTERS then
      return { "too_many" }
    end
    if request.change then
      outbox.pity(player, request.change, store.now_ms(), store.counters(pity))
    end
    store.set_counters(player, request.counters)
    store.put_receipt(index, request.fingerprint, receipt, request.receipt_ms)
  end
  return { "counters", store.counters(pity) }
end)
