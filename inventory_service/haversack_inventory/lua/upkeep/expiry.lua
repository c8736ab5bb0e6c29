-- Removes the items whose time has come, and moves those that are to move then.
-- A dropped bag takes its contents with it; any other bag leaves them in overflow.

local bags = require("rules.bags")
local budget = require("runtime.budget")
local constants = require("constants")
local containers = require("rules.containers")
local ground = require("kinds.ground")
local history = require("state.history")
local index = require("state.index")
local kinds = require("kinds")
local loads = require("rules.loads")
local placement = require("rules.placement")
local request = require("runtime.request")
local store = require("state.store")

local expiry = {}

local ITEMS_PER_CHUNK = 200

-- Whether the chunk's work is used up. Only changes count, or reading a very large bag would fill it.
local function chunk_is_full()
  return budget.spent_on_changes() > constants.WORK_IN_CHUNK
end

local function is_dropped(copy, item)
  local container = copy:container(item.container)
  if container.bag then
    return is_dropped(copy, copy:item(container.bag))
  end
  return kinds.of(container).holds_drops or ground.is_stranded(item)
end

-- Removes one item. Returns false if the chunk filled first: the item is then still due for the next chunk.
local function expire(copy, item, keeps_contents)
  for _, id in ipairs(bags.containers_of(item)) do
    for _, inner in ipairs(kinds.in_order(copy:container(id), copy:items_in(id))) do
      if chunk_is_full() then
        return false
      elseif keeps_contents then
        placement.lift(copy, inner)
        placement.overflow(copy, inner)
      elseif not expire(copy, inner, false) then
        return false
      end
    end
  end
  history.note(copy, "expired", item, item.count)
  placement.lift(copy, item)
  bags.delete(copy, item)
  return true
end

-- Moves an item whole to its `move_to`, or else to overflow.
local function move(copy, item)
  local target = copy:find_container(item.move_to)
  item.moves_at_ms, item.move_to = nil, nil
  copy:touch_item(item)
  if item.container ~= (target and target.id or containers.OVERFLOW) then
    placement.lift(copy, item)
    if not target or placement.try(copy, item, target) then
      placement.overflow(copy, item)
    end
    loads.end_operation(copy)
  end
end

-- Deals with one item that is due. Returns false if the chunk filled first.
local function deal_with(copy, item)
  local ends_at_ms = index.earlier(item.expires_at_ms, item.despawns_at_ms) or math.huge
  if item.moves_at_ms and item.moves_at_ms <= math.min(ends_at_ms, request.now_ms) then
    move(copy, item)
  end
  return (index.due_at(item) or math.huge) > request.now_ms or expire(copy, item, not is_dropped(copy, item))
end

-- Expires one chunk of items. Returns whether none is left due.
function expiry.run(copy)
  local due = copy:ids_in_range(index.items_due_by(request.now_ms), ITEMS_PER_CHUNK)
  local finished = #due < ITEMS_PER_CHUNK
  for _, id in ipairs(due) do
    local item = copy:item(id) -- Gone already if its bag was due too.
    if chunk_is_full() or (item and not deal_with(copy, item)) then
      finished = false
      break
    end
  end
  kinds.refresh_active_slots(copy)
  if finished then
    local next_due = store.index_range(copy.keys, index.items_due_after(request.now_ms), 1)[1]
    copy.header.due_at_ms = next_due and index.time_in(next_due)
  end
  return finished
end

return expiry
