-- equip: wears an item, or attaches it to another.
-- Inputs:  item, container, slot, evict_to
-- Refuses: NOT_ACCEPTED, INVALID_POSITION, TOO_HEAVY, LIMIT_REACHED, BAG_CYCLE, and whatever keeps an evicted
--          item from landing
-- Effect:  an alike stack with room is topped up. Otherwise whatever is in the slot, blocks it, or is in a slot
--          that the item blocks comes off, and lands, largest first. The cells that the item has left count as
--          free. What the stack limit, the slot or `max_worn` has no room for stays where it was.

local caps = require("rules.caps")
local containers = require("rules.containers")
local equipment = require("kinds.equipment")
local footprint = require("rules.footprint")
local items = require("rules.items")
local kinds = require("kinds")
local landing = require("rules.landing")
local placement = require("rules.placement")
local plain = require("plain")
local records = require("state.records")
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
  if not (source_kind.holds_worn_items or source_kind.holds_parts or source_kind.holds_drops) then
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

-- Returns a stack in the container, or in that slot, which the item can top up; and by how many.
local function stack_to_top_up(copy, container, item, slot)
  local as_worn = records.copy_item(item)
  as_worn.bound = item.bound
    or (kinds.of(container).holds_worn_items and copy:rules(item.definition).binds == "equip")
    or nil
  for _, stack in ipairs(kinds.in_order(container, copy:items_in(container.id, item.definition))) do
    if
      stack ~= item
      and (slot or stack.spot.slot) == stack.spot.slot
      and items.stack_together(copy, as_worn, stack)
    then
      local wanted = math.min(item.count, items.room_in(copy, stack))
      local count = caps.allowed(copy, container, item, wanted, stack.spot, stack)
      if count > 0 then
        return stack, count
      end
    end
  end
  return nil
end

-- Puts a lifted item in a free slot, or as many of `most` as the caps allow. Returns the stack in the slot.
local function put_on(copy, container, item, most, spot, result)
  local count = caps.allowed(copy, container, item, most, spot)
  if count == 0 or count == item.count or item.contents or item.lifted_from == container.id then
    placement.place(copy, item, container, spot)
    return item
  end
  placement.put(copy, item, copy:container(item.lifted_from), item.spot)
  items.report(result, "left_over", item, item.count - count)
  return placement.split(copy, item, count, container, spot)
end

return function(copy, op, result)
  local item, container = refs.resolve(copy, op.item), containers.of_kind(copy, op.container, "equipment")
  local slot = op.slot or (item.container == container.id and item.spot.slot or nil)
  local stack, count = stack_to_top_up(copy, container, item, slot)
  if stack then
    return placement.merge(copy, item, stack, count, result)
  end
  local source = placement.lift(copy, item)
  slot = slot or choose_slot(copy, container, item)
  refusal.raise_if(equipment.unsuitable(copy, container, item, slot))

  -- Asked before anything comes off, because what is lifted is not counted as owned.
  local ownable, too_many = caps.allowed(copy, container, item, item.count, {})
  refusal.raise_if(ownable == 0 and too_many)

  local evicted = lift_largest_first(copy, equipment.in_the_way(copy, container, item, slot))
  local worn = put_on(copy, container, item, ownable, { slot = slot }, result)
  for _, each in ipairs(evicted) do
    landing.move(copy, each, each.count, eviction_destination(copy, op.evict_to, source), result)
  end
  items.report(result, "landed", worn)
end
