-- The kinds of container. Each module in kinds/ has the same parts:
--
--   spot_field                              the field that marks a spot as one of its own
--   objection(copy, container, item, spot)  why the item cannot lie there, or nil
--   find(copy, container, item)             the first free spot; or nil, and why if not for lack of room
--   occupy, release(copy, container, item)  keep the occupancy in step
--   rank(container, item)                   a number that puts items in search order
--   overlaps(copy, item, spot, other)       whether the item, at that spot, would cover the other

local budget = require("runtime.budget")
local refusal = require("runtime.refusal")

local kinds = {}

local modules = {}

function kinds.of(container)
  local name = container.spec.kind
  modules[name] = modules[name] or require("kinds." .. name)
  return modules[name]
end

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

-- Sorts the items in place, and returns them.
function kinds.in_order(container, items)
  if #items > 1 then
    budget.spend_searching(#items * math.log(#items) / 3)
    local rank_of, ranks = kinds.of(container).rank, {}
    for _, item in ipairs(items) do
      ranks[item] = rank_of(container, item)
    end
    table.sort(items, function(a, b)
      -- Shapes with a gap at the top left can share an anchor.
      return ranks[a] < ranks[b] or (ranks[a] == ranks[b] and a.arrival < b.arrival)
    end)
  end
  return items
end

-- Forgets what lies where, so that the items can be seated again.
function kinds.clear(copy, container)
  copy:clear_occupancy(container.id)
  copy.scratch[container] = nil
  container.blocked = nil
  copy:touch_container(container)
end

-- A hotbar's active slot is put right after an operation and not during it, so that a swap can empty
-- the slot and fill it again.
function kinds.unsettle(copy, container)
  if container.spec.kind == "hotbar" then
    copy.scratch.unsettled = copy.scratch.unsettled or {}
    copy.scratch.unsettled[container] = true
  end
end

function kinds.settle(copy)
  if copy.scratch.unsettled then
    for hotbar in pairs(copy.scratch.unsettled) do
      if copy:find_container(hotbar.id) == hotbar then
        kinds.of(hotbar).settle(copy, hotbar)
      end
    end
    copy.scratch.unsettled = nil
  end
end

return kinds
