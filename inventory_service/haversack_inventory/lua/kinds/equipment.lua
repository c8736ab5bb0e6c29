-- Equipment. A spot is { slot }; the occupancy maps each slot to the item worn in it. The container's
-- own `blocked`, which watchers see, maps a slot to the item that blocks it from another.

local constants = require("constants")
local plain = require("plain")
local refusal = require("runtime.refusal")
local tags = require("rules.tags")

local equipment = { spot_field = "slot", holds_worn_items = true, never_default = true }

local function slot_named(container, name)
  for position, slot in ipairs(container.spec.slots) do
    if slot.name == name then
      return slot, position
    end
  end
  return nil
end

local function blocked_by(copy, container, item)
  return plain.filter(copy:rules(item.definition).blocks or {}, function(name)
    return slot_named(container, name)
  end)
end

-- Puts `id`, or nil to free them, in the item's slot and in the slots that it blocks.
local function set_slots(copy, container, item, id)
  local worn, blocked = copy:occupancy(container.id) or {}, plain.copy(container.blocked or {})
  worn[item.spot.slot] = id
  for _, name in ipairs(blocked_by(copy, container, item)) do
    blocked[name] = id
  end
  container.blocked = plain.unless_empty(blocked)
  copy:touch_container(container)
  copy:set_occupancy(container.id, plain.unless_empty(worn))
end

-- Returns the most units that a slot holds, or nil.
function equipment.max_count_at(container, spot)
  return slot_named(container, spot.slot).max_count
end

function equipment.id_at(copy, container, spot)
  return (copy:occupancy(container.id) or {})[spot.slot]
end

-- Returns how many of a container's slots, from the first, are open. It may be more than there are.
function equipment.open_slots(copy, container)
  local spec = container.spec
  if not spec.closed_slots then
    return math.huge
  end
  local opened = (copy:item(container.bag).attributes or {})[constants.SLOTS_ATTRIBUTE] or ""
  return #spec.slots - spec.closed_slots + (tonumber(opened:match("^i(%d+)")) or 0)
end

-- Why the slot would not take the item even if nothing else were worn, or nil.
function equipment.unsuitable(copy, container, item, name)
  local rules, slot, position = copy:rules(item.definition), slot_named(container, name)
  local is_stow_only = rules.stow_only and not container.bag -- A part is not worn.
  if not slot then
    return refusal.new("INVALID_POSITION", "'%s' has no slot '%s'", container.id, name)
  elseif position > equipment.open_slots(copy, container) then
    return refusal.new("NOT_ACCEPTED", "slot '%s' is closed", name)
  elseif is_stow_only or plain.position_of(rules.blocks, name) or not tags.accepted(rules.tags, slot) then
    return refusal.new("NOT_ACCEPTED", "slot '%s' does not take '%s'", name, item.definition)
  end
  return nil
end

-- Returns the ids of the items that must come off for this one to be worn in the slot.
function equipment.in_the_way(copy, container, item, name)
  local ids = {}
  for _, needed in ipairs({ name, unpack(blocked_by(copy, container, item)) }) do
    local id = equipment.id_at(copy, container, { slot = needed }) or (container.blocked or {})[needed]
    if id and not plain.position_of(ids, id) then
      ids[#ids + 1] = id
    end
  end
  return ids
end

function equipment.objection(copy, container, item, spot)
  local unsuitable = equipment.unsuitable(copy, container, item, spot.slot)
  if not unsuitable and #equipment.in_the_way(copy, container, item, spot.slot) > 0 then
    return refusal.new(
      "OCCUPIED",
      "another item is in the way of '%s' in slot '%s'",
      item.definition,
      spot.slot
    )
  end
  return unsuitable
end

-- Returns the first free slot that takes the item. If none would even when empty, returns nil and why.
function equipment.find(copy, container, item)
  local is_suited = false
  for _, slot in ipairs(container.spec.slots) do
    local objection = equipment.objection(copy, container, item, { slot = slot.name })
    if not objection then
      return { slot = slot.name }
    end
    is_suited = is_suited or objection.reason == "OCCUPIED"
  end
  if is_suited then
    return nil
  end
  return nil, refusal.new("NOT_ACCEPTED", "no slot of '%s' takes '%s'", container.id, item.definition)
end

function equipment.occupy(copy, container, item)
  set_slots(copy, container, item, item.id)
end

function equipment.release(copy, container, item)
  set_slots(copy, container, item, nil)
end

function equipment.rank(container, item)
  local _, position = slot_named(container, item.spot.slot)
  return position
end

function equipment.overlaps(_, _, spot, other)
  return spot.slot == other.spot.slot
end

return equipment
