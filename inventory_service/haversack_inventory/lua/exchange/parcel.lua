-- A parcel is an item on its way between owners, as plain data: { item, inside, containers, rules }.

local bags = require("rules.bags")
local budget = require("runtime.budget")
local ground = require("kinds.ground")
local history = require("state.history")
local items = require("rules.items")
local kinds = require("kinds")
local landing = require("rules.landing")
local plain = require("plain")
local records = require("state.records")

local parcel = {}

local WORK_TO_CARRY = 12 -- For all the copying that an item goes through.
local NOTHING = {}

local function as_it_is(record)
  return record
end

local function parcel_of(copy, item, keep_item, keep_container)
  budget.spend(WORK_TO_CARRY)
  local rules = { [item.definition] = copy:packed_rules(item.definition) }
  local made = { item = keep_item(item), inside = NOTHING, containers = NOTHING, rules = rules }
  if not item.contents then
    return made
  end
  made.inside, made.containers = {}, {}
  for position, each in ipairs(bags.inside(copy, item, { item })) do
    if each ~= item then
      budget.spend(WORK_TO_CARRY)
      made.inside[position - 1], rules[each.definition] = keep_item(each), copy:packed_rules(each.definition)
    end
    for _, id in ipairs(bags.containers_of(each)) do
      made.containers[id] = keep_container(copy:container(id))
    end
  end
  return made
end

-- Returns a parcel with copies of the item and all that is inside it. The owner does not change.
function parcel.wrap(copy, item)
  return parcel_of(copy, item, records.copy_item, plain.copy)
end

-- Like `wrap`, with the owner's own tables in place of copies. It holds only until the owner changes.
function parcel.view(copy, item)
  return parcel_of(copy, item, as_it_is, as_it_is)
end

-- Returns an item from a parcel as the owner gets it. A move that the giver had in store for it is off.
local function received(copy, original)
  local item = records.copy_item(original)
  if item.move_to then
    item.moves_at_ms, item.move_to = nil, nil
  end
  items.receive(copy, item)
  return item
end

local function unpack_contents(copy, wrapped)
  for _, container in pairs(wrapped.containers) do
    copy:touch_container(plain.copy(container))
  end
  for _, original in ipairs(wrapped.inside) do
    local inner, container = received(copy, original), copy:container(original.container)
    copy:adopt_item(inner)
    copy:note_entry(inner)
    kinds.of(container).occupy(copy, container, inner)
  end
end

-- Lands `count` from a parcel. Only the whole of it brings the id and the contents along.
-- Returns how many did not land.
function parcel.deliver(copy, wrapped, count, to, result, list)
  copy:borrow_rules(wrapped.rules)
  local item, whole = received(copy, wrapped.item), count == wrapped.item.count
  item.container, item.active = nil, nil
  ground.end_drop(item)
  if whole then
    copy:adopt_item(item)
    if item.contents then
      unpack_contents(copy, wrapped)
    end
  elseif item.contents then
    item.contents, item.containers = nil, nil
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
