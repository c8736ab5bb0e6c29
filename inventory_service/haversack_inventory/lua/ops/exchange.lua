-- exchange: gives to and takes from the counterparty.
-- Inputs:  give, give_to, take, take_to, authority, reach
-- Refuses: OWNER_NOT_FOUND, ITEM_NOT_FOUND, NOT_ENOUGH, ITEM_BOUND, ACCESS_DENIED, RESERVED,
--          OUT_OF_REACH, and whatever keeps items from landing on either side
-- Effect:  what is given leaves first, so what is taken may use its place. The half does the same at
--          the counterparty.

local half = require("exchange.half")
local kinds = require("kinds")
local lots = require("rules.lots")
local peek = require("exchange.peek")
local permission = require("exchange.permission")

return function(copy, op, result, context)
  peek.require_owner(context.peeked)
  for _, lot in ipairs(op.give) do
    local function must_stay(item)
      return permission.leaving(copy, item, op)
    end
    for _, portion in ipairs(lots.select(copy, lot, must_stay)) do
      half.give(context, op, portion, op.give_to)
    end
  end
  kinds.refresh_active_slots(copy)
  for position, lot in ipairs(op.take) do
    for _, portion in ipairs(peek.portions(context, position, lot)) do
      half.take(context, op, portion, op.take_to, result)
    end
  end
end
