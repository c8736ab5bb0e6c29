-- unequip: takes an item off, or puts away what is in hand.
-- Inputs:  item, or else hotbar; to
-- Refuses: WRONG_CONTAINER_KIND, and whatever keeps a worn item from landing
-- Effect:  a worn item, or a part, lands at `to`. An item in a hotbar stays there, and is no longer active.

local containers = require("rules.containers")
local hotbar = require("kinds.hotbar")
local kinds = require("kinds")
local landing = require("rules.landing")
local placement = require("rules.placement")
local refs = require("rules.refs")

return function(copy, op, result)
  if not op.item then
    return hotbar.activate(copy, containers.of_kind(copy, op.hotbar, "hotbar"), nil)
  end
  local item = refs.resolve(copy, op.item)
  local container = kinds.require(copy:container(item.container), "equipment", "hotbar")
  if not kinds.of(container).has_active_slot then
    placement.lift(copy, item)
    landing.move(copy, item, item.count, op.to, result)
  elseif container.active == item.spot.index then
    hotbar.activate(copy, container, nil)
  end
end
