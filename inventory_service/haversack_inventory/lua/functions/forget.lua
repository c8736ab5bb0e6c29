-- Step 5 of an exchange on a cluster: lets a verdict expire, now that its actor has finished.
-- Keys: the verdict.

local call = require("call")
local entry = require("entry")
local store = require("state.store")

return entry.wrap(function(keys)
  store.expire_verdict(keys[1], call.now_ms, call.settings)
  return { "forgotten" }
end)
