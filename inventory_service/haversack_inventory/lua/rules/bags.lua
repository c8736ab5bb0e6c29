-- Items inside items. Any item with a container is a *bag* here, even a gun whose only container is its slots.
-- A bag's `contents` names its first container, `containers` all of them if it has several, and each
-- container's `bag` names the item.

local constants = require("constants")
local kinds = require("kinds")
local plain = require("plain")
local refusal = require("runtime.refusal")

local bags = {}

local NOTHING = {}

-- Returns the ids of an item's containers, in order. The list is for reading.
function bags.containers_of(item)
  return item.containers or item.contents and { item.contents } or NOTHING
end

function bags.is_bag(rules)
  return rules.container or rules.containers
end

function bags.container_id(item, name)
  return name == constants.MAIN_CONTAINER and "@" .. item.id or "@" .. item.id .. "/" .. name
end

-- Gives an item the containers that its rules call for, with their occupancy cleared, and no others.
function bags.fit(copy, item)
  local rules, had, ids = copy:rules(item.definition), bags.containers_of(item), {}
  local wanted = rules.containers
    or { rules.container and { name = constants.MAIN_CONTAINER, spec = rules.container } }
  for position, each in ipairs(wanted) do
    ids[position] = bags.container_id(item, each.name)
    if plain.position_of(had, ids[position]) then
      local container = copy:container(ids[position])
      container.spec = container.configured and container.spec or each.spec
      kinds.clear(copy, container)
    else
      copy:touch_container({ id = ids[position], bag = item.id, spec = each.spec })
    end
  end
  for _, id in ipairs(had) do
    if not plain.position_of(ids, id) then
      copy:delete_container(id)
    end
  end
  if not plain.same(had, ids) then
    item.contents, item.containers = ids[1], ids[2] and ids or nil
    copy:touch_item(item)
  end
end

-- Returns the container that this container's bag lies in: nil if it is no bag's, or the bag is lifted.
function bags.parent(copy, container)
  local bag = container.bag and copy:item(container.bag)
  return bag and bag.container and copy:find_container(bag.container)
end

function bags.outermost(copy, container)
  local parent = bags.parent(copy, container)
  return parent and bags.outermost(copy, parent) or container
end

function bags.is_filled(copy, item)
  for _, id in ipairs(bags.containers_of(item)) do
    if #copy:items_in(id) > 0 then
      return true
    end
  end
  return false
end

-- Returns everything inside an item, at any depth, each bag before its contents. The list is for reading.
function bags.inside(copy, item, found)
  if not item.contents then
    return found or NOTHING
  end
  found = found or {}
  for _, id in ipairs(bags.containers_of(item)) do
    for _, inner in ipairs(kinds.in_order(copy:container(id), copy:items_in(id))) do
      found[#found + 1] = inner
      bags.inside(copy, inner, found)
    end
  end
  return found
end

-- Returns the container that an item is being moved from, or nil if it is new to the owner. One that a
-- content change has removed is given as a plain list, in the same bag.
function bags.origin_of(copy, item)
  local id = item.lifted_from or item.container or item.split_from
  return id
    and (copy:find_container(id) or { id = id, bag = id:match("^@([^/]+)"), spec = { kind = "list" } })
end

local function delete_one(copy, item)
  copy:delete_item(item)
  for _, id in ipairs(bags.containers_of(item)) do
    copy:delete_container(id)
  end
end

-- Takes a lifted item out of the owner, with all that is inside it.
function bags.delete(copy, item)
  for _, inner in ipairs(bags.inside(copy, item)) do
    delete_one(copy, inner)
  end
  delete_one(copy, item)
end

local function levels_of(copy, bag)
  local deepest = 0
  for _, id in ipairs(bags.containers_of(bag)) do
    for _, inner in ipairs(copy:bags_in(id)) do
      deepest = math.max(deepest, levels_of(copy, inner))
    end
  end
  return deepest + 1
end

-- Returns a refusal if the item would be inside itself or nested too deep in the container, or else nil.
function bags.objection(copy, item, container)
  if not container.bag or not bags.is_bag(copy:rules(item.definition)) then
    return nil
  end
  local depth = 0
  while container and container.bag do
    if container.bag == item.id then
      return refusal.new("BAG_CYCLE", "bag '%s' cannot go inside itself", item.id)
    end
    depth, container = depth + 1, bags.parent(copy, container)
  end
  if depth + levels_of(copy, item) > constants.BAG_DEPTH then
    return refusal.new("LIMIT_EXCEEDED", "bags nest at most %d deep", constants.BAG_DEPTH)
  end
  return nil
end

return bags
