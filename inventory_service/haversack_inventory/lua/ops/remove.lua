-- remove: destroys items.
-- Inputs:  lot, with_contents, spill
-- Refuses: ITEM_NOT_FOUND, NOT_ENOUGH, NOT_EMPTY
-- Effect:  the lot's stacks shrink or end, in search order. With `spill`, what they hold goes to overflow.

local changeable = require("rules.changeable")
local consume = require("rules.consume")
local kinds = require("kinds")

local function remove(copy, op, result)
  consume.lot(copy, op.lot, result, op.spill and "spill" or op.with_contents and "destroy")
  kinds.refresh_active_slots(copy) -- Here, so that the guard covers it.
end

return function(copy, op, result)
  changeable.change(copy, op.lot.item, remove, op, result)
end
