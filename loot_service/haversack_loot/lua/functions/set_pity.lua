-- Sets some of a player's counters, once for each request id.
--
-- keys:    the player's turn and pity, the request's receipt, the player's index, and the bucket's
--          reviews of pity
-- args:    the player, the request's fingerprint, the receipt's lifetime, when it is too late to take the
--          request for new, and then the counters, in pairs
-- returns: {"counters", all of them}, {"busy", the pending roll's id}, {"reused"}, {"too_late"} or
--          {"too_many"}
local constants = require("constants")
local store = require("store")

local FIRST_COUNTER = 5

local function counters_added(pity, args)
  local added = 0
  for index = FIRST_COUNTER, #args, 2 do
    local was_set, is_set = store.misses(pity, args[index]) ~= "0", args[index + 1] ~= "0"
    if was_set ~= is_set then
      added = added + (is_set and 1 or -1)
    end
  end
  return added
end

return function(keys, args)
  local turn, pity, receipt, index, reviews = unpack(keys)
  local player, fingerprint, receipt_ms = args[1], args[2], args[3]

  local earlier = store.get(receipt)
  if earlier and earlier ~= fingerprint then
    return { "reused" }
  elseif not earlier and store.now_ms() > tonumber(args[4]) then
    return { "too_late" }
  end
  local pending = store.get(turn)
  if pending then
    return { "busy", pending }
  end
  if not earlier then
    local added = counters_added(pity, args)
    if added > 0 and store.counter_count(pity) + added > constants.PITY_COUNTERS then
      return { "too_many" }
    end
    store.set_counters({ id = player, pity = pity, pity_reviews = reviews }, args, FIRST_COUNTER)
    store.put(receipt, fingerprint, receipt_ms)
    store.list(index, receipt)
  end
  return { "counters", store.counters(pity) }
end
