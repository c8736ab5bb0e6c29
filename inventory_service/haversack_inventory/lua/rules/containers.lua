-- Which of an owner's containers are meant when an operation names none.

local kinds = require("kinds")
local refusal = require("runtime.refusal")

local containers = { OVERFLOW = "overflow" }

function containers.named(copy, ids)
  local found = {}
  for position, id in ipairs(ids) do
    found[position] = copy:container(id)
  end
  return found
end

-- Returns the owner's own containers, in order, without those of bags.
function containers.of_owner(copy)
  return containers.named(copy, copy.header.containers)
end

-- Returns the container with this id, which must be of this kind, or with no id the first of the kind.
function containers.of_kind(copy, id, kind)
  if id then
    return kinds.require(copy:container(id), kind)
  end
  for _, container in ipairs(containers.of_owner(copy)) do
    if container.spec.kind == kind then
      return container
    end
  end
  refusal.raise("CONTAINER_NOT_FOUND", "'%s' has no container of kind %s", copy.owner, kind)
end

-- Returns where items land by default: the `auto_place` containers, or else the first that may be a default.
function containers.for_landing(copy)
  local preferred, first = {}, nil
  for _, id in ipairs(copy.header.containers) do
    local container = id ~= containers.OVERFLOW and copy:container(id)
    if container and container.spec.auto_place then
      preferred[#preferred + 1] = container
    elseif container and not kinds.of(container).never_default then
      first = first or container
    end
  end
  preferred[1] = preferred[1] or first
  return preferred
end

-- Returns the containers that a search visits, each followed by the bags in it. Worn gear is spared unless
-- `worn_too`, but what lies in a worn backpack is not worn.
function containers.for_searching(copy, worn_too)
  local found = {}
  local function visit(container)
    if worn_too or not kinds.by_name[container.spec.kind].holds_worn_items then
      found[#found + 1] = container
    end
    for _, bag in ipairs(kinds.in_order(container, copy:bags_in(container.id))) do
      visit(copy:container(bag.contents))
    end
  end
  for _, container in ipairs(containers.of_owner(copy)) do
    visit(container)
  end
  return found
end

return containers
