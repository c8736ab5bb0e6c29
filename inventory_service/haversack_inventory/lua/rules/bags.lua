-- Bags inside bags. A bag's `contents` names its container, and that container's `bag` names the item.

local constants = require("constants")
local kinds = require("kinds")
local refusal = require("runtime.refusal")

local bags = {}

local NOTHING = {}

function bags.open(copy, item)
  item.contents = "@" .. item.id
  copy:touch_item(item)
  copy:touch_container({ id = item.contents, bag = item.id, spec = copy:rules(item.definition).container })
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
  return item.contents ~= nil and #copy:items_in(item.contents) > 0
end

-- Returns everything inside an item, at any depth, each bag before its contents. The list is for reading.
function bags.inside(copy, item, found)
  if not item.contents then
    return found or NOTHING
  end
  found = found or {}
  for _, inner in ipairs(kinds.in_order(copy:container(item.contents), copy:items_in(item.contents))) do
    found[#found + 1] = inner
    bags.inside(copy, inner, found)
  end
  return found
end

local function delete_one(copy, item)
  copy:delete_item(item)
  if item.contents then
    copy:delete_container(item.contents)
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
  for _, inner in ipairs(bag.contents and copy:bags_in(bag.contents) or {}) do
    deepest = math.max(deepest, levels_of(copy, inner))
  end
  return deepest + 1
end

-- Returns a refusal if the item would be inside itself or nested too deep in the container, or else nil.
function bags.objection(copy, item, container)
  if not container.bag or not copy:rules(item.definition).container then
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

-- Gives an item the container that its rules now call for, with its occupancy cleared, or none.
function bags.refit(copy, item)
  local spec = copy:rules(item.definition).container
  if spec and item.contents then
    local container = copy:container(item.contents)
    container.spec = container.configured and container.spec or spec
    kinds.clear(copy, container)
  elseif spec then
    bags.open(copy, item)
  elseif item.contents then
    copy:delete_container(item.contents)
    item.contents = nil
    copy:touch_item(item)
  end
end

return bags
