-- Which of an owner's containers are meant when an operation names none.

local bags = require("rules.bags")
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

local function add_worn_bags(copy, equipment, found)
  for _, bag in ipairs(kinds.in_order(equipment, copy:bags_in(equipment.id))) do
    for _, id in ipairs(bags.containers_of(bag)) do
      local container = copy:container(id)
      found[#found + 1] = container.spec.auto_place and container or nil
    end
  end
end

-- Returns where items land by default: the `auto_place` containers, with those of worn bags where their
-- equipment stands; and if none of the owner's own is one, then its first that may be a default.
function containers.for_landing(copy)
  local preferred, first, has_own = {}, nil, false
  for _, id in ipairs(copy.header.containers) do
    local container = id ~= containers.OVERFLOW and copy:container(id)
    local kind = container and kinds.of(container)
    if container and container.spec.auto_place then
      preferred[#preferred + 1], has_own = container, true
    elseif container and not (kind.never_default or container.spec.sealed) then
      first = first or container
    end
    if container and kind.holds_worn_items then
      add_worn_bags(copy, container, preferred)
    end
  end
  preferred[#preferred + 1] = not has_own and first or nil
  return preferred
end

return containers
