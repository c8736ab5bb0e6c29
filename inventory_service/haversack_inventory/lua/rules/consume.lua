-- Destroys a lot, for `remove`, a payment or a recipe.

local bags = require("rules.bags")
local items = require("rules.items")
local lots = require("rules.lots")
local placement = require("rules.placement")
local refusal = require("runtime.refusal")

local consume = {}

-- Returns an objection for `lots.select` that refuses filled bags, so no contents are destroyed by accident.
function consume.spare_filled_bags(copy)
  return function(item)
    return bags.is_filled(copy, item) and refusal.new("NOT_EMPTY", "bag '%s' still holds items", item.id)
  end
end

function consume.portion(copy, portion, result)
  items.report(result, "destroyed", portion.item, portion.count)
  if portion.count == portion.item.count then
    for _, inner in ipairs(bags.inside(copy, portion.item)) do
      items.report(result, "destroyed", inner)
    end
  end
  placement.take_away(copy, portion.item, portion.count, "destroyed")
end

function consume.lot(copy, lot, result, with_contents)
  for _, portion in ipairs(lots.select(copy, lot, not with_contents and consume.spare_filled_bags(copy))) do
    consume.portion(copy, portion, result)
  end
end

return consume
