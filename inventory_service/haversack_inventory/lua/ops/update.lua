-- update: changes a whole stack where it lies.
-- Inputs:  item, unset, set, increments, level, bound, lifetime_ms, move_to, drop
-- Refuses: ATTRIBUTE_OUT_OF_RANGE, LIMIT_EXCEEDED; WRONG_CONTAINER_KIND for drop terms off the ground
-- Effect:  the fields change in that order. The stack does not merge with others that it now equals. A part
--          whose slot closes goes to overflow.

local bags = require("rules.bags")
local changeable = require("rules.changeable")
local constants = require("constants")
local equipment = require("kinds.equipment")
local freeze = require("rules.freeze")
local ground = require("kinds.ground")
local history = require("state.history")
local items = require("rules.items")
local kinds = require("kinds")
local placement = require("rules.placement")
local plain = require("plain")
local refs = require("rules.refs")
local refusal = require("runtime.refusal")
local request = require("runtime.request")

-- An attribute is its type's letter and then its text; see the kit's attributes.py.
local FORMATS = { i = "i%d", n = "n%.17g" }

local function incremented(current, step)
  local letter = step.by:sub(1, 1)
  current = current or letter .. "0"
  if current:sub(1, 1) ~= letter then
    refusal.raise("ATTRIBUTE_OUT_OF_RANGE", "attribute '%s' is not of the increment's type", step.attribute)
  end
  local before, by = tonumber(current:sub(2)), tonumber(step.by:sub(2))
  local after = before + by
  local largest = math.max(math.abs(before), math.abs(by), math.abs(after))
  if largest == math.huge or (letter == "i" and largest > constants.EXACT_INTEGER) then
    refusal.raise(
      "LIMIT_EXCEEDED",
      "attribute '%s' is too large for exact arithmetic, which ends at 2^53",
      step.attribute
    )
  elseif after < (step.at_least or after) or after > (step.at_most or after) then
    refusal.raise(
      "ATTRIBUTE_OUT_OF_RANGE",
      "attribute '%s' would be %.16g, which is out of bounds",
      step.attribute,
      after
    )
  end
  return FORMATS[letter]:format(after)
end

local function check_size(attributes)
  local count, bytes = 0, 0
  for name, value in pairs(attributes) do
    count, bytes = count + 1, bytes + #name + #value
  end
  if count > constants.ATTRIBUTES or bytes > constants.ATTRIBUTE_BYTES then
    local message = "an item has at most %d attributes, of %d bytes in all"
    refusal.raise("LIMIT_EXCEEDED", message, constants.ATTRIBUTES, constants.ATTRIBUTE_BYTES)
  end
end

local function empty_closed_slots(copy, item)
  for _, id in ipairs(bags.containers_of(item)) do
    local container = copy:container(id)
    for position = equipment.open_slots(copy, container) + 1, #(container.spec.slots or {}) do
      local part_id = equipment.id_at(copy, container, { slot = container.spec.slots[position].name })
      if part_id then
        placement.lift(copy, copy:item(part_id))
        placement.overflow(copy, copy:item(part_id))
      end
    end
  end
end

local function update(copy, op, result)
  local item = refs.resolve(copy, op.item)
  local before = plain.copy(item)
  local attributes = plain.copy(item.attributes or {}) -- Stacks that were split share one table.
  for _, name in ipairs(op.unset) do
    attributes[name] = nil
  end
  for name, value in pairs(op.set) do
    attributes[name] = value
  end
  for _, step in ipairs(op.increments) do
    attributes[step.attribute] = incremented(attributes[step.attribute], step)
  end
  check_size(attributes)

  item.attributes = plain.unless_empty(attributes)
  item.level = op.level or item.level
  if op.bound ~= nil then
    item.bound = op.bound or nil
  end
  if op.move_to then
    items.schedule_move(copy, item, op.move_to, op.lifetime_ms)
    if item.move_to then
      freeze.check_landing(copy, copy:container(item.move_to))
    end
  elseif op.lifetime_ms then
    item.expires_at_ms = request.after(op.lifetime_ms)
  end
  if op.drop then
    kinds.require(copy:container(item.container), "ground")
    ground.reserve(item, op.drop)
    item.despawns_at_ms = request.after(op.drop.lifetime_ms) or item.despawns_at_ms
  end
  copy:touch_item(item)
  history.note_change(copy, before, item)
  items.report(result, "landed", item)
  empty_closed_slots(copy, item)
end

return function(copy, op, result)
  changeable.change(copy, op.item, update, op, result)
end
