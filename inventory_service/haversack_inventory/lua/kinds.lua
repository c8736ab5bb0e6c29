-- The kinds of container. Rules ask a kind for a function or a trait. Only an operation that is made for
-- certain kinds, such as `cycle`, names them.
--
-- Each module in kinds/ has these functions:
--
--   objection(copy, container, item, spot)  why the item cannot lie there, or nil
--   find(copy, container, item)             the first free spot; or nil, and why if not for lack of room
--   occupy, release(copy, container, item)  keep the occupancy in step
--   rank(container, item)                   a number that puts items in search order
--   overlaps(copy, item, spot, other)       whether the item, at that spot, would cover the other
--
-- It declares those of these traits that it has:
--
--   spot_field           the field that tells its spots from other kinds'; without one, its spot is {}
--   holds_drops          its items are drops, with a reservation and a despawn time, at the caller's points
--   keeps_stacks_apart   a landing tops up none of its stacks
--   holds_worn_items     its items are worn: they bind on equip, searches spare them, `max_worn` counts them
--   holds_parts          its items are parts of the item that it belongs to
--   never_default        items land in it only if it is named or has `auto_place`
--   has_active_slot      one slot may be active; the kind's `refresh(copy, container)` keeps that valid
--   repacked_by_sort     `sort` lays its items out again after merging them
--   most_slots           the highest capacity that `configure` may give it

local budget = require("runtime.budget")
local refusal = require("runtime.refusal")

local kinds = {}

-- A kind's module by its name. Each is loaded on first use, because some of them require this file.
local by_name = setmetatable({}, {
  __index = function(loaded, name)
    loaded[name] = require("kinds." .. name)
    return loaded[name]
  end,
})
kinds.by_name = by_name

-- Equipment that belongs to an item is a kind of its own to the rules.
function kinds.of(container)
  local name = container.spec.kind
  return by_name[name == "equipment" and container.bag and "parts" or name]
end

-- Returns the container, or refuses if it is of none of the kinds that an operation is for.
function kinds.require(container, ...)
  for _, kind in ipairs({ ... }) do
    if container.spec.kind == kind then
      return container
    end
  end
  local wanted = table.concat({ ... }, " or ")
  refusal.raise(
    "WRONG_CONTAINER_KIND",
    "'%s' is of kind %s, not %s",
    container.id,
    container.spec.kind,
    wanted
  )
end

-- Sorts a container's items into search order, in place, and returns them.
function kinds.in_order(container, items)
  if #items > 1 then
    budget.spend_searching(#items * math.log(#items) / 3)
    local rank_of, ranks = kinds.of(container).rank, {}
    for _, item in ipairs(items) do
      -- During a refit, an item may still have a spot that its container no longer has.
      ranks[item] = item.homeless and math.huge or rank_of(container, item)
    end
    table.sort(items, function(a, b)
      -- Shapes with a gap at the top left can share an anchor.
      return ranks[a] < ranks[b] or (ranks[a] == ranks[b] and a.arrival < b.arrival)
    end)
  end
  return items
end

-- Empties a container's occupancy, so that its items can be seated again.
function kinds.clear(copy, container)
  copy:clear_occupancy(container.id)
  copy.scratch[container] = nil
  container.blocked = nil
  copy:touch_container(container)
end

-- Notes that a container's active slot may no longer be valid. It is refreshed after the operation and not
-- during it, so that a swap can empty the slot and fill it again.
function kinds.schedule_refresh(copy, container)
  if by_name[container.spec.kind].has_active_slot then
    copy.scratch.to_refresh = copy.scratch.to_refresh or {}
    copy.scratch.to_refresh[container] = true
  end
end

-- Refreshes the active slots that `schedule_refresh` has noted.
function kinds.refresh_active_slots(copy)
  if copy.scratch.to_refresh then
    for container in pairs(copy.scratch.to_refresh) do
      if copy:find_container(container.id) == container then
        kinds.of(container).refresh(copy, container)
      end
    end
    copy.scratch.to_refresh = nil
  end
end

return kinds
