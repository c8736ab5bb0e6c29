-- Reads an owner's pity and a batch of its data at one moment.
--
-- keys:    as archive.lua says
-- request: owner, batch
-- returns: {the counters, {roll as stored, its expiry, its answer's} for each roll,
--          {value, expiry} for each indexed key}
local archive = require("archive")
local entry = require("entry")

return entry.wrap(function(keys, request)
  return archive.read(archive.owner(keys, request.owner), request.batch)
end)
