-- Decides which request a request id or a once key stands for: the first that came with it.
--
-- keys:    the receiver's index and the receipt; with a once key, also its ticket and its spent mark
-- args:    the ticket to store, or "" only to look; when it is too late to take the request for new; the
--          receipt's lifetime; the once key's lifetime
-- returns: {"admitted", its expiry}, {"earlier", the request id's ticket, its expiry},
--          {"taken", the once key's ticket, its expiry}, {"spent", in which life}, {"too_late"} or {"none"}
local store = require("store")

return function(keys, args)
  local index, receipt, once, spent = keys[1], keys[2], keys[3], keys[4]
  local ticket, too_late_at_ms, receipt_ms, once_ms = args[1], tonumber(args[2]), args[3], args[4]

  for _, key in ipairs({ receipt, once }) do
    local earlier = store.get(key)
    if earlier then
      return { key == receipt and "earlier" or "taken", earlier, store.expiry_of(key) }
    end
  end
  local life = spent and store.get(spent)
  if life then
    return { "spent", life }
  end
  if store.now_ms() > too_late_at_ms then
    return { "too_late" }
  elseif ticket == "" then
    return { "none" }
  end

  if once then
    store.put(once, ticket, once_ms)
  end
  store.put(receipt, ticket, receipt_ms)
  return { "admitted", store.list(index, receipt, once) }
end
