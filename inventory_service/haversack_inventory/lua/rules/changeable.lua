-- The guard `changeable`, which lets a roll change or destroy an item with no refusal that depends on what
-- was rolled. It reads and bounds all that such a change could touch, so the change may then pass the work limit.

local bags = require("rules.bags")
local budget = require("runtime.budget")
local constants = require("constants")
local refs = require("rules.refs")
local refusal = require("runtime.refusal")

local changeable = {}

-- Returns the item, or refuses.
function changeable.guard(copy, ref)
  local item = refs.resolve(copy, ref)
  if #bags.inside(copy, item) > constants.STACKS_IN_ROLL then
    local message = "item '%s' holds more than %d stacks"
    refusal.raise("LIMIT_EXCEEDED", message, item.id, constants.STACKS_IN_ROLL)
  end
  copy.scratch.changeable = item.id
  return item
end

-- Runs an operation on the item that `ref` names, if it names one, and uses the guard up.
function changeable.change(copy, ref, operation, ...)
  local is_guarded = ref and ref.id and ref.id == copy.scratch.changeable
  -- Like loot that may overflow, a guarded change is not refused for its work.
  local had_to_finish = budget.begin_landing(is_guarded, true)
  copy.scratch.changeable = nil
  operation(copy, ...)
  budget.end_landing(had_to_finish)
end

return changeable
