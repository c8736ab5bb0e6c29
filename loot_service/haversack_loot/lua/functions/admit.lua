-- Finds the receipt of the first request with this id or once key, or else stores this request's.
--
-- keys:    the receiver's index, and the request id's receipt; with a once key, also its receipt, and its
--          format 1 key unless that has just been moved
-- request: `receipt` to store, or nil only to look; `receipt_ms` and `once_ms`, the two lifetimes; and
--          `too_late_at_ms`, from when the request can no longer be taken for new
-- returns: {"admitted", its expiry}, {"by_request_id" or "by_once_key", the receipt, its expiry},
--          {"unmigrated"}, {"too_late"} or {"none"}
local entry = require("entry")
local store = require("store")

return entry.wrap(function(keys, request)
  local index, by_request_id, by_once_key = unpack(keys)
  local first, first_with_key, old_key = store.get_all(unpack(keys, 2))
  local now_ms = store.now_ms()
  if first then
    return { "by_request_id", first, store.expiry_of(by_request_id) }
  elseif first_with_key then
    return { "by_once_key", first_with_key, store.expiry_of(by_once_key) }
  elseif old_key then
    return { "unmigrated" }
  elseif now_ms > request.too_late_at_ms then
    return { "too_late" }
  elseif not request.receipt then
    return { "none" }
  end

  local receipt = request.receipt .. cmsgpack.pack(now_ms)
  store.put_receipt(index, receipt, by_request_id, request.receipt_ms, by_once_key, request.once_ms)
  return { "admitted", now_ms + request.receipt_ms }
end)
