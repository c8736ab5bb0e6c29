-- Reads an owner's pity and a batch of its data at one moment.
--
-- keys:    as archive.lua says
-- args:    the owner, and the batch
-- returns: {the counters, {roll as stored, its expiry, its answer's} for each roll,
--          {value, expiry} for each mark}
local archive = require("archive")

return function(keys, args)
  return archive.read(archive.owner(keys, args[1]), cmsgpack.unpack(args[2]))
end
