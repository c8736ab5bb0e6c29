-- transfer: moves lots between one owner's containers.
-- Inputs:  lots, to
-- Refuses: ITEM_NOT_FOUND, NOT_ENOUGH, and whatever keeps items from landing
-- Effect:  the stacks land at the destination, in order. Those that are there already stay.

local containers = require("rules.containers")
local landing = require("rules.landing")
local lots = require("rules.lots")
local placement = require("rules.placement")
local plain = require("plain")

-- Returns the destination for a stack from `source`. What is in overflow and does not fit stays as it is,
-- because overflowing it again would cut up and reorder the stacks.
local function destination_from(source, to)
  if source.id == containers.OVERFLOW and to.policy == "overflow" then
    to = plain.copy(to)
    to.policy = "partial"
  end
  return to
end

return function(copy, op, result)
  -- The targets are fixed now, or a bag that gets worn on the way would be both a source and a target.
  local to, is_target, ids = plain.copy(op.to), {}, {}
  for position, container in ipairs(landing.targets(copy, to)) do
    is_target[container.id], ids[position] = true, container.id
  end
  to.containers = ids
  local function count_unless_there(item)
    return not is_target[item.container] and item.count or nil
  end

  for _, lot in ipairs(op.lots) do
    local candidates = lots.candidates(copy, lot, nil, count_unless_there)
    for _, portion in ipairs(lots.portions(copy.owner, lot, candidates)) do
      local source = placement.lift(copy, portion.item)
      landing.move(copy, portion.item, portion.count, destination_from(source, to), result)
    end
  end
end
