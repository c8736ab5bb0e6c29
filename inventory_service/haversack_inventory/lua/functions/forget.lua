-- Step 5 of an exchange on a cluster: lets a verdict expire, now that its actor has finished.
-- Keys: the verdict.

local entry = require("runtime.entry")
local request = require("runtime.request")
local store = require("state.store")

return entry.wrap(function(keys)
  store.expire_verdict(keys[1], request.now_ms, request.settings)
  return { "forgotten" }
end)
