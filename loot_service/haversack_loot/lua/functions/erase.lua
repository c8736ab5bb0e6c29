-- Removes a batch of an owner's data, and its pity with the last. The ledger's rows go when the archiver comes
-- to the erasure. A *tombstone* hides them until then.
--
-- keys:    as archive.lua says
-- request: owner, batch; with a ledger, stay_ms and the `tombstone`'s key;
--          with a request id, the `receipt`'s key, lifetime_ms and too_late_at_ms
-- returns: "erased", "absent", "too_late", or "more" when it only removed the batch
local archive = require("archive")
local entry = require("entry")
local outbox = require("outbox")
local store = require("store")

local function erase(owner, batch)
  if not archive.exists(owner) then
    return "absent"
  end
  local is_last = archive.is_all(owner, batch)
  archive.remove(owner, batch)
  if not is_last then
    return "more"
  end
  archive.remove_rest(owner)
  return "erased"
end

return entry.wrap(function(keys, request)
  local receipt = request.receipt
  local earlier = receipt and store.get(keys[receipt.key])
  if earlier then
    return earlier
  elseif receipt and store.now_ms() > receipt.too_late_at_ms then
    return "too_late"
  end

  local owner = archive.owner(keys, request.owner)
  local outcome = erase(owner, request.batch)
  if outcome ~= "more" and receipt then
    store.put(keys[receipt.key], outcome, receipt.lifetime_ms)
  end
  if outcome ~= "more" and request.stay_ms then
    outbox.erasure(owner)
    store.put(keys[request.tombstone], "", request.stay_ms)
  end
  return outcome
end)
