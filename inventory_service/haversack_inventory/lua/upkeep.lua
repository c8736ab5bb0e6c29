-- Opens an owner, first committing what is overdue: its own expiry, a refit, the expiry of its items, or
-- the return of its stock. These cannot be refused, so each is a commit of its own, and a large one is cut into
-- chunks.

local WorkingCopy = require("state.working_copy")
local budget = require("runtime.budget")
local entry = require("runtime.entry")
local expiry = require("upkeep.expiry")
local export = require("state.export")
local refit = require("upkeep.refit")
local request = require("runtime.request")
local store = require("state.store")
local write_set = require("state.write_set")

local upkeep = {}

local OPERATIONS = { CAUSE_EXPIRY = "expiry", CAUSE_REFIT = "refit" }

local function is_past(time_ms)
  return time_ms and time_ms <= request.now_ms
end

-- Runs `work` on the copy and commits it. Returns what `work` returns: whether nothing is left to do.
function upkeep.commit_chunk(copy, cause, work)
  budget.waive_work_limit()
  local finished = work(copy)
  local origin = { cause = cause, operation = OPERATIONS[cause], is_upkeep = true }
  store.commit({ write_set.of(copy, origin, true) }, request)
  budget.reset_work()
  return finished
end

-- Returns a working copy, or nil if there is no such owner. One whose lifetime is over is ended here.
function upkeep.open_as_stored(owner, keys)
  local copy = WorkingCopy.open(owner, keys)
  if copy and is_past(copy.header.expires_at_ms) then
    local origin = { operation = "expiry", time_ms = copy.header.expires_at_ms, is_upkeep = true }
    export.commit({ write_set.ending(copy, "expired", origin) })
    return nil
  end
  return copy
end

-- Like `open_as_stored`, but first refits the owner and expires its items. That may end the call.
function upkeep.open(owner, keys)
  local copy = upkeep.open_as_stored(owner, keys)
  if not copy then
    return nil
  end
  local header = copy.header
  if header.refit then
    upkeep.commit_chunk(copy, "CAUSE_REFIT", refit.continue)
    entry.interrupt("again")
  elseif header.catalog ~= request.catalog then
    refit.ask_for_rules(copy)
  elseif is_past(header.due_at_ms) then
    -- The last chunk does not reply "again": in a busy zone, something else would be due by the next call.
    if not upkeep.commit_chunk(copy, "CAUSE_EXPIRY", expiry.run) then
      entry.interrupt("again")
    end
    copy = WorkingCopy.open(owner, keys)
  end
  if is_past(header.restock_at_ms) then
    entry.interrupt("restock", { owner = owner, template = header.template })
  end
  return copy
end

return upkeep
