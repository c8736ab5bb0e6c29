-- place: moves a whole stack.
-- Inputs:  item, to
-- Refuses: NOT_ACCEPTED, BAG_CYCLE, INVALID_POSITION, OCCUPIED, NO_ROOM, TOO_HEAVY, LIMIT_REACHED,
--          LIMIT_EXCEEDED
-- Effect:  the item lies at `to`, or at that container's first free place. Its own cells count as free.

local items = require("rules.items")
local placement = require("rules.placement")
local refs = require("rules.refs")

return function(copy, op, result)
  local item, container = refs.resolve(copy, op.item), copy:container(op.to.container)
  placement.lift(copy, item)
  placement.place(copy, item, container, op.to.spot)
  items.report(result, "landed", item)
end
