-- claim: takes the owner over from an earlier game server.
-- Refuses: nothing
-- Effect:  the owner has a higher claim, and a transaction that carries another is refused.

local request = require("runtime.request")

return function(copy, _, result)
  -- Starting from the clock keeps claims rising even if the owner is deleted and made again.
  copy:set_info("claim", math.max((copy.header.claim or 0) + 1, request.now_ms))
  result.claim = copy.header.claim
end
