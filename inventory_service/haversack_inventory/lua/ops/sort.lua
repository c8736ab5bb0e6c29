-- sort: tidies a grid or a list.
-- Inputs:  container
-- Refuses: WRONG_CONTAINER_KIND; NO_ROOM if first-fit cannot pack what the grid holds
-- Effect:  later stacks are poured into earlier ones. A grid is then packed again, upright where
--          possible: most cells first, then tallest, by definition id, highest level, largest stack.

local budget = require("runtime.budget")
local footprint = require("rules.footprint")
local grid = require("kinds.grid")
local items = require("rules.items")
local kinds = require("kinds")
local placement = require("rules.placement")
local plain = require("plain")
local refusal = require("runtime.refusal")

-- Pours an item into earlier stacks that have room. Returns whether any of it remains.
local function pour_into_open_stacks(copy, item, open_stacks)
  for _, stack in ipairs(open_stacks) do
    budget.spend_searching(1)
    local count = items.stack_together(copy, item, stack) and math.min(item.count, items.room_in(copy, stack))
      or 0
    if count > 0 then
      local is_last = count == item.count
      placement.pour(copy, item, stack, count)
      placement.take_away(copy, item, count, "merged", stack)
      if is_last then
        return false
      end
    end
  end
  return true
end

-- Returns the stacks that remain, in order.
local function merge_stacks(copy, container)
  local open_stacks = {}
  return plain.filter(kinds.in_order(container, copy:items_in(container.id)), function(item)
    if items.room_in(copy, item) == 0 then
      return true
    end
    local remains = pour_into_open_stacks(copy, item, open_stacks[item.definition] or {})
    if remains then
      plain.append(open_stacks, item.definition, item)
    end
    return remains
  end)
end

local function in_packing_order(copy, stacks)
  budget.spend(#stacks * math.log(#stacks + 1))
  local keys = {}
  for position, item in ipairs(stacks) do
    local rules = copy:rules(item.definition)
    keys[item] = { area = footprint.area(rules), height = rules.height, position = position }
  end
  table.sort(stacks, function(a, b)
    if keys[a].area ~= keys[b].area then
      return keys[a].area > keys[b].area
    elseif keys[a].height ~= keys[b].height then
      return keys[a].height > keys[b].height
    elseif a.definition ~= b.definition then
      return plain.bytes_before(a.definition, b.definition)
    elseif a.level ~= b.level then
      return a.level > b.level
    elseif a.count ~= b.count then
      return a.count > b.count
    end
    return keys[a].position < keys[b].position
  end)
  return stacks
end

return function(copy, op)
  local container = kinds.require(copy:container(op.container), "grid", "list")
  local stacks = merge_stacks(copy, container)
  if not kinds.of(container).repacked_by_sort then
    return
  end

  kinds.clear(copy, container)
  for _, item in ipairs(in_packing_order(copy, stacks)) do
    local rotations = container.spec.auto_rotate and { 0, 1, 2, 3 } or { 0, item.spot.rotation }
    item.spot = grid.find(copy, container, item, rotations)
      or refusal.raise("NO_ROOM", "sorting cannot pack all that '%s' holds", container.id)
    grid.occupy(copy, container, item)
    copy:touch_item(item)
  end
end
