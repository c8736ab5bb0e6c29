-- swap: trades two items' positions.
-- Inputs:  first, second
-- Refuses: SAME_ITEM, and whatever would refuse placing either
-- Effect:  each lies at the other's anchor, in its own rotation.

local items = require("rules.items")
local placement = require("rules.placement")
local refs = require("rules.refs")

return function(copy, op, result)
  local first, second = refs.resolve_two(copy, op.first, op.second)
  local spot_for_first = placement.anchor_for(first, second.spot)
  local spot_for_second = placement.anchor_for(second, first.spot)
  local first_container, second_container = placement.lift(copy, first), placement.lift(copy, second)

  placement.place(copy, first, second_container, spot_for_first)
  placement.place(copy, second, first_container, spot_for_second)
  items.report(result, "landed", first)
  items.report(result, "landed", second)
end
