-- Starts fitting an owner to the catalog version that Python passed in.
-- Keys: the owner's. It does nothing if the owner has left `from_version` meanwhile.

local WorkingCopy = require("state.working_copy")
local entry = require("runtime.entry")
local refit = require("upkeep.refit")
local store = require("state.store")
local upkeep = require("upkeep")

return entry.wrap(function(keys, body)
  local copy = WorkingCopy.open(body.owner, store.owner_keys(keys, 1))
  local as_reported = copy
    and copy.header.catalog == body.from_version
    and copy.header.template == body.template
  if as_reported and not copy.header.refit then
    upkeep.commit_chunk(copy, "CAUSE_REFIT", refit.start)
  end
  return { "again" }
end)
