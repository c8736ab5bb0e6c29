-- Removes a batch of an owner's data, and its pity with the last.
--
-- keys:    as archive.lua says
-- request: owner, batch; with a request id, the `receipt`'s key, lifetime_ms and too_late_at_ms
-- returns: "erased", "absent", "too_late", or "more" when it only removed the batch
local archive = require("archive")
local entry = require("entry")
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

  local outcome = erase(archive.owner(keys, request.owner), request.batch)
  if receipt and outcome ~= "more" then
    store.put(keys[receipt.key], outcome, receipt.lifetime_ms)
  end
  return outcome
end)
