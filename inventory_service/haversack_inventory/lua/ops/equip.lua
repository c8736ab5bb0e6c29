-- equip: wears an item.
-- Inputs:  item, container, slot, evict_to
-- Refuses: NOT_ACCEPTED, INVALID_POSITION, TOO_HEAVY, and whatever keeps an evicted item from landing
-- Effect:  whatever is worn in the slot, blocks it, or is worn in a slot that the item blocks comes off,
--          and lands, largest first. The cells that the item has left count as free.

local containers = require("rules.containers")
local equipment = require("kinds.equipment")
local footprint = require("rules.footprint")
local items = require("rules.items")
local kinds = require("kinds")
local landing = require("rules.landing")
local placement = require("rules.placement")
local plain = require("plain")
local refs = require("rules.refs")
local refusal = require("runtime.refusal")

local function choose_slot(copy, container, item)
  local free, unsuited = equipment.find(copy, container, item)
  refusal.raise_if(unsuited)
  if free then
    return free.slot
  end
  for _, slot in ipairs(container.spec.slots) do
    if not equipment.unsuitable(copy, container, item, slot.name) then
      return slot.name
    end
  end
end

local function lift_largest_first(copy, ids)
  local evicted, order = {}, {}
  for position, id in ipairs(ids) do
    local item = copy:item(id)
    evicted[position] = item
    order[item] = position - footprint.area(copy:rules(item.definition)) * (#ids + 1)
    placement.lift(copy, item)
  end
  table.sort(evicted, function(a, b)
    return order[a] < order[b]
  end)
  return evicted
end

local function eviction_destination(copy, to, source)
  if to.at or to.containers then
    return to
  end
  local ids, source_kind = {}, kinds.of(source)
  if not (source_kind.holds_worn_items or source_kind.holds_drops) then
    ids[1] = source.id
  end
  for _, container in ipairs(containers.for_landing(copy)) do
    if container ~= source and not kinds.of(container).holds_worn_items then
      ids[#ids + 1] = container.id
    end
  end
  to = plain.copy(to)
  to.containers = ids
  return to
end

return function(copy, op, result)
  local item, container = refs.resolve(copy, op.item), containers.of_kind(copy, op.container, "equipment")
  local worn_in = item.container == container.id and item.spot.slot
  local source = placement.lift(copy, item)
  local slot = op.slot or worn_in or choose_slot(copy, container, item)
  refusal.raise_if(equipment.unsuitable(copy, container, item, slot))

  local evicted = lift_largest_first(copy, equipment.in_the_way(copy, container, item, slot))
  placement.place(copy, item, container, { slot = slot })
  for _, worn in ipairs(evicted) do
    landing.move(copy, worn, worn.count, eviction_destination(copy, op.evict_to, source), result)
  end
  items.report(result, "landed", item)
end
