-- Puts a batch of an owner's closed rolls in the outbox, for a ledger that is opening.
--
-- keys:    as archive.lua says
-- request: owner, batch
local archive = require("archive")
local entry = require("entry")

return entry.wrap(function(keys, request)
  archive.offer(archive.owner(keys, request.owner), request.batch)
end)
