-- Destroys a lot, for `remove`, a payment or a recipe.

local bags = require("rules.bags")
local caps = require("rules.caps")
local items = require("rules.items")
local kinds = require("kinds")
local lots = require("rules.lots")
local placement = require("rules.placement")
local refusal = require("runtime.refusal")

local consume = {}

-- No contents are destroyed by accident.
local function filled(copy, item)
  return bags.is_filled(copy, item) and refusal.new("NOT_EMPTY", "bag '%s' still holds items", item.id)
end

-- Returns why an item may not be used up, if there is a reason.
function consume.objection(copy, item)
  return filled(copy, item) or caps.waiting(copy, item)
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

local function spill(copy, bag)
  for _, id in ipairs(bags.containers_of(bag)) do
    for _, inner in ipairs(kinds.in_order(copy:container(id), copy:items_in(id))) do
      placement.lift(copy, inner)
      placement.overflow(copy, inner)
    end
  end
end

-- What waits past a limit is destroyed only if it is named, or its container: a search is a way to spend it.
-- `contents` says what becomes of a bag's: "destroy", "spill", or nothing to refuse a filled one.
function consume.lot(copy, lot, result, contents)
  local is_search = lot.definition or lot.tag
  local function objection(item)
    return not contents and filled(copy, item) or is_search and caps.waiting(copy, item)
  end
  for _, portion in ipairs(lots.select(copy, lot, objection)) do
    if contents == "spill" and portion.count == portion.item.count then
      spill(copy, portion.item)
    end
    consume.portion(copy, portion, result)
  end
end

return consume
