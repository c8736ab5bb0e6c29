-- Removes the items whose time has come. A dropped bag takes its contents with it; any other
-- bag leaves them in overflow.

local bags = require("rules.bags")
local budget = require("runtime.budget")
local constants = require("constants")
local ground = require("kinds.ground")
local history = require("state.history")
local index = require("state.index")
local kinds = require("kinds")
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
  if item.contents then
    for _, inner in ipairs(kinds.in_order(copy:container(item.contents), copy:items_in(item.contents))) do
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

-- Expires one chunk of items. Returns whether none is left due.
function expiry.run(copy)
  local due = copy:ids_in_range(index.items_due_by(request.now_ms), ITEMS_PER_CHUNK)
  local finished = #due < ITEMS_PER_CHUNK
  for _, id in ipairs(due) do
    local item = copy:item(id) -- Gone already if its bag was due too.
    if chunk_is_full() or (item and not expire(copy, item, not is_dropped(copy, item))) then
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
