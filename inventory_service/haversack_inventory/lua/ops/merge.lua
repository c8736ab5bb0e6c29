-- merge: pours one stack into another.
-- Inputs:  source, target, at_most
-- Refuses: SAME_ITEM, NOT_STACKABLE, STACK_FULL, NOT_ACCEPTED, TOO_HEAVY
-- Effect:  the target takes as many as its stack limit allows. The source keeps the rest, or ends.

local ground = require("kinds.ground")
local items = require("rules.items")
local placement = require("rules.placement")
local refs = require("rules.refs")
local refusal = require("runtime.refusal")
local weight = require("rules.weight")

return function(copy, op, result)
  local source, target = refs.resolve_two(copy, op.source, op.target)
  if not items.stack_together(copy, source, target) then
    refusal.raise("NOT_STACKABLE", "items '%s' and '%s' do not stack", source.id, target.id)
  elseif source.spot.point and target.spot.point and not ground.same_reservation(source, target) then
    refusal.raise("NOT_STACKABLE", "drops '%s' and '%s' are reserved differently", source.id, target.id)
  end
  local count = math.min(source.count, items.room_in(copy, target), op.at_most or math.huge)
  if count == 0 then
    refusal.raise("STACK_FULL", "item '%s' is at its stack limit", target.id)
  end
  local container = copy:container(target.container)
  refusal.raise_if(source.container ~= container.id and placement.unwelcome(copy, source, container))

  if count < source.count then
    items.report(result, "left_over", source, source.count - count)
  end
  placement.take_away(copy, source, count, "merged", target)
  refusal.raise_if(select(2, weight.bearable(copy, container, target, count)))
  placement.pour(copy, source, target, count)
  items.report(result, "landed", target, count)
end
