-- remove: destroys items.
-- Inputs:  lot, with_contents
-- Refuses: ITEM_NOT_FOUND, NOT_ENOUGH, NOT_EMPTY
-- Effect:  the lot's stacks shrink or end, in search order.

local consume = require("rules.consume")

return function(copy, op, result)
  consume.lot(copy, op.lot, result, op.with_contents)
end
