-- A parcel is an item on its way between owners, as plain data: { item, inside, containers, rules }.

local bags = require("rules.bags")
local budget = require("runtime.budget")
local ground = require("kinds.ground")
local history = require("state.history")
local items = require("rules.items")
local kinds = require("kinds")
local landing = require("rules.landing")
local plain = require("plain")

local parcel = {}

-- Returns a parcel with copies of the item and all that is inside it. The owner does not change.
function parcel.wrap(copy, item)
  local wrapped = { inside = {}, containers = {}, rules = {} }
  local function pack(original)
    budget.spend(12) -- For all the copying that it will go through.
    wrapped.rules[original.definition] = copy:packed_rules(original.definition)
    if original.contents then
      wrapped.containers[original.contents] = plain.copy(copy:container(original.contents))
    end
    return plain.copy(original)
  end
  wrapped.item = pack(item)
  for position, inner in ipairs(bags.inside(copy, item)) do
    wrapped.inside[position] = pack(inner)
  end
  return wrapped
end

local function unpack_contents(copy, wrapped)
  for _, container in pairs(wrapped.containers) do
    copy:touch_container(plain.copy(container))
  end
  for _, original in ipairs(wrapped.inside) do
    local inner, container = plain.copy(original), copy:container(original.container)
    items.receive(copy, inner)
    copy:adopt_item(inner)
    copy:note_entry(inner)
    kinds.of(container).occupy(copy, container, inner)
  end
end

-- Lands `count` from a parcel. Only the whole of it brings the id and the contents along.
-- Returns how many did not land.
function parcel.deliver(copy, wrapped, count, to, result, list)
  copy:borrow_rules(wrapped.rules)
  local item, whole = plain.copy(wrapped.item), count == wrapped.item.count
  item.container, item.active = nil, nil
  ground.end_drop(item)
  items.receive(copy, item)
  if whole then
    copy:adopt_item(item)
    unpack_contents(copy, wrapped)
  else
    item.contents = nil
  end
  local left = landing.land(copy, item, count, to, result, list)
  if whole and not item.container then
    bags.delete(copy, item) -- It has merged away, or the rest of it stays with the giver.
  elseif whole then
    for _, inner in ipairs(wrapped.inside) do
      history.note(copy, "received", copy:item(inner.id), inner.count)
    end
  end
  return left
end

return parcel
