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
  local index, by_request_id, by_once_key, unmigrated = unpack(keys)

  for _, key in ipairs({ by_request_id, by_once_key }) do
    local earlier = store.get(key)
    if earlier then
      return { key == by_request_id and "by_request_id" or "by_once_key", earlier, store.expiry_of(key) }
    end
  end
  local now_ms = store.now_ms()
  if unmigrated and store.exists(unmigrated) then
    return { "unmigrated" }
  elseif now_ms > request.too_late_at_ms then
    return { "too_late" }
  elseif not request.receipt then
    return { "none" }
  end

  local receipt = request.receipt .. cmsgpack.pack(now_ms)
  if by_once_key then
    store.put(by_once_key, receipt, request.once_ms)
  end
  store.put(by_request_id, receipt, request.receipt_ms)
  return { "admitted", store.list(index, by_request_id, by_once_key) }
end)
