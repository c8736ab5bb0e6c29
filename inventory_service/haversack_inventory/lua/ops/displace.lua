-- displace: puts a held item down on top of one other.
-- Inputs:  held, occupant, to
-- Refuses: SAME_ITEM; NOT_COVERING if it would miss the occupant; OCCUPIED if it would cover a second
--          item too; NO_ROOM if the occupant has nowhere to go; and whatever would refuse a `place`
-- Effect:  the held item lies at `to`. The occupant lies at the held item's anchor, or else at the first
--          free place in that container.

local items = require("rules.items")
local kinds = require("kinds")
local placement = require("rules.placement")
local refs = require("rules.refs")
local refusal = require("runtime.refusal")

return function(copy, op, result)
  local held, occupant = refs.resolve_two(copy, op.held, op.occupant)
  local target = copy:container(op.to.container)
  refusal.raise_if(placement.wrong_kind_of_spot(target, op.to.spot))
  if occupant.container ~= target.id or not kinds.of(target).overlaps(copy, held, op.to.spot, occupant) then
    refusal.raise("NOT_COVERING", "item '%s' would not cover item '%s' there", held.id, occupant.id)
  end

  local anchor = placement.anchor_for(occupant, held.spot)
  local source = placement.lift(copy, held)
  placement.lift(copy, occupant)
  placement.place(copy, held, target, op.to.spot)
  local objection = placement.try(copy, occupant, source, anchor)
  if objection then
    placement.place(copy, occupant, source) -- The first free place.
  end
  items.report(result, "landed", held)
  items.report(result, "landed", occupant)
end
