-- A list. A spot is {}; the occupancy is { stacks }, and is kept only under a capacity.

local refusal = require("runtime.refusal")

local list = {}

local function stacks_in(copy, container)
  return (copy:occupancy(container.id) or { stacks = 0 }).stacks
end

local function count(copy, container, change)
  if container.spec.capacity then
    copy:set_occupancy(container.id, { stacks = stacks_in(copy, container) + change })
  end
end

function list.objection(copy, container)
  local capacity = container.spec.capacity
  if capacity and stacks_in(copy, container) >= capacity then
    return refusal.new("NO_ROOM", "'%s' holds at most %d stacks", container.id, capacity)
  end
  return nil
end

function list.find(copy, container)
  return not list.objection(copy, container) and {} or nil
end

function list.occupy(copy, container)
  count(copy, container, 1)
end

function list.release(copy, container)
  count(copy, container, -1)
end

function list.rank(_, item)
  return item.arrival
end

function list.overlaps()
  return false
end

return list
