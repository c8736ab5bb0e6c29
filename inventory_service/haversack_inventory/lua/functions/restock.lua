-- Restocks a vendor from the template that Python passed in, if that is still due.
-- Keys: the owner's.

local WorkingCopy = require("state.working_copy")
local budget = require("runtime.budget")
local entry = require("runtime.entry")
local export = require("state.export")
local request = require("runtime.request")
local restock = require("upkeep.restock")
local store = require("state.store")
local write_set = require("state.write_set")

return entry.wrap(function(keys, body)
  local copy = WorkingCopy.open(body.owner, store.owner_keys(keys, 1))
  local header = copy and copy.header
  local is_as_reported = header and header.template == body.template and header.catalog == request.catalog
  if is_as_reported and not header.refit and (header.restock_at_ms or math.huge) <= request.now_ms then
    budget.waive_work_limit()
    restock.run(copy, request.content.template)
    local origin = { cause = "CAUSE_RESTOCK", operation = "restock", is_upkeep = true }
    export.commit({ write_set.of(copy, origin, true) })
  end
  return { "again" }
end)
