-- A hotbar. A spot is { index }; the occupancy maps each index, as text, to the item in it.

local constants = require("constants")
local items = require("rules.items")
local kinds = require("kinds")
local plain = require("plain")
local refusal = require("runtime.refusal")

local hotbar = { spot_field = "index", has_active_slot = true, most_slots = constants.SLOTS }

local function set_slot(copy, container, item, id)
  local slots = copy:occupancy(container.id) or {}
  slots[tostring(item.spot.index)] = id
  copy:set_occupancy(container.id, plain.unless_empty(slots))
  kinds.schedule_refresh(copy, container)
end

function hotbar.id_at(copy, container, spot)
  return (copy:occupancy(container.id) or {})[tostring(spot.index)]
end

-- Returns the item in a slot if it can be equipped, or else nil.
function hotbar.equippable_at(copy, container, index)
  local id = hotbar.id_at(copy, container, { index = index })
  local item = id and copy:item(id)
  return item and not copy:rules(item.definition).stow_only and item or nil
end

function hotbar.out_of_range(container, index)
  if index < 0 or index >= container.spec.capacity then
    return refusal.new(
      "INVALID_POSITION",
      "'%s' has slots 0 to %d, not %d",
      container.id,
      container.spec.capacity - 1,
      index
    )
  end
  return nil
end

function hotbar.objection(copy, container, _, spot)
  if hotbar.id_at(copy, container, spot) then
    return refusal.new("OCCUPIED", "slot %d of '%s' is taken", spot.index, container.id)
  end
  return hotbar.out_of_range(container, spot.index)
end

function hotbar.find(copy, container)
  for index = 0, container.spec.capacity - 1 do
    if not hotbar.id_at(copy, container, { index = index }) then
      return { index = index }
    end
  end
  return nil
end

function hotbar.occupy(copy, container, item)
  set_slot(copy, container, item, item.id)
end

function hotbar.release(copy, container, item)
  set_slot(copy, container, item, nil)
end

function hotbar.rank(_, item)
  return item.spot.index
end

function hotbar.overlaps(_, _, spot, other)
  return spot.index == other.spot.index
end

function hotbar.activate(copy, container, index)
  container.active = index
  kinds.schedule_refresh(copy, container)
end

-- Clears the active slot if it has nothing to equip, and sets `active` on only the item that is in hand.
function hotbar.refresh(copy, container)
  local in_hand = container.active and hotbar.equippable_at(copy, container, container.active)
  container.active = in_hand and container.active
  copy:touch_container(container)
  for _, id in pairs(copy:occupancy(container.id) or {}) do
    local item = copy:item(id)
    if item.active ~= (item == in_hand or nil) then
      item.active = item == in_hand or nil
      copy:touch_item(item)
    end
  end
  if in_hand then
    items.bind_on_equip(copy, in_hand)
  end
end

return hotbar
