-- merge: pours one stack into another.
-- Inputs:  source, target, at_most
-- Refuses: SAME_ITEM, NOT_STACKABLE, STACK_FULL, NOT_ACCEPTED, TOO_HEAVY, NO_ROOM, LIMIT_REACHED
-- Effect:  the target takes as many as its stack limit and its slot allow. The source keeps the rest, or ends.

local ground = require("kinds.ground")
local items = require("rules.items")
local kinds = require("kinds")
local placement = require("rules.placement")
local refs = require("rules.refs")
local refusal = require("runtime.refusal")

return function(copy, op, result)
  local source, target = refs.resolve_two(copy, op.source, op.target)
  if not items.stack_together(copy, source, target) then
    refusal.raise("NOT_STACKABLE", "items '%s' and '%s' do not stack", source.id, target.id)
  elseif source.spot.point and target.spot.point and not ground.same_reservation(source, target) then
    refusal.raise("NOT_STACKABLE", "drops '%s' and '%s' are reserved differently", source.id, target.id)
  end
  local container = copy:container(target.container)
  local slots_most = target.spot.slot and kinds.of(container).max_count_at(container, target.spot)
    or math.huge
  local room = math.max(math.min(items.room_in(copy, target), slots_most - target.count), 0)
  local count = math.min(source.count, room, op.at_most or math.huge)
  if count == 0 then
    refusal.raise("STACK_FULL", "item '%s' is at its stack limit", target.id)
  end
  placement.merge(copy, source, target, count, result)
end
