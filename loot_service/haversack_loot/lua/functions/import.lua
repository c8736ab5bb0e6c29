-- Stores one part of an export. A first part takes the place of the owner's data in the same step that
-- removes the last batch of it, so a player is never seen without pity.
--
-- keys:    as archive.lua says
-- request: owner, continues, overwrite, fingerprint, stay_ms; `new`, what to store; `old`, a batch to make way;
--          and the `receipt`'s key, lifetime_ms and too_late_at_ms
-- returns: "added", "replaced", "exists", "reused", "too_late", or "more" when it only removed the batch
local archive = require("archive")
local entry = require("entry")
local store = require("store")

return entry.wrap(function(keys, request)
  local owner = archive.owner(keys, request.owner)
  local receipt, fingerprint = keys[request.receipt.key], request.fingerprint

  local earlier = store.get(receipt)
  if earlier then
    local same = string.sub(earlier, 1, #fingerprint) == fingerprint
    return same and string.sub(earlier, #fingerprint + 1) or "reused"
  elseif store.now_ms() > request.receipt.too_late_at_ms then
    return "too_late"
  end
  local outcome = "added"
  if not request.continues and archive.exists(owner) then
    if not request.overwrite then
      return "exists"
    end
    local is_last = archive.is_all(owner, request.old)
    archive.remove(owner, request.old)
    if not is_last then
      return "more"
    end
    archive.remove_rest(owner)
    outcome = "replaced"
  end

  archive.add(owner, request.new, request.stay_ms)
  store.put_receipt(owner.index, fingerprint .. outcome, receipt, request.receipt.lifetime_ms)
  return outcome
end)
