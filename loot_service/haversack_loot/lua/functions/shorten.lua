-- Lets the log forget a closed roll sooner.
--
-- keys:    a roll's
-- request: id, owner; `keep_ms`, how much longer to keep it at the most
local entry = require("entry")
local store = require("store")

return entry.wrap(function(keys, request)
  store.shorten(store.roll(keys, request.id, request.owner), store.now_ms() + request.keep_ms)
end)
