-- What an item is, wherever it lies: how one is made, when two stack, and when one binds.

local bags = require("rules.bags")
local budget = require("runtime.budget")
local ground = require("kinds.ground")
local history = require("state.history")
local plain = require("plain")
local records = require("state.records")
local request = require("runtime.request")

local items = {}

-- Binds an item and sets its unseen badge as it enters an owner, before it is compared with stacks there.
function items.receive(copy, item)
  local rules = copy:rules(item.definition)
  item.bound = item.bound or (rules.binds == "pickup" and copy.header.binds_items) or nil
  item.unseen = rules.notify_on_pickup
end

-- Returns the item that a NewItem describes. It has no id: `landing.land` makes real stacks from it.
function items.describe(copy, new)
  local item = {
    definition = new.definition,
    count = new.count,
    level = new.level or 1,
    attributes = new.attributes,
    bound = new.bound,
    expires_at_ms = request.after(new.lifetime_ms or copy:rules(new.definition).lifetime_ms),
  }
  items.receive(copy, item)
  return item
end

-- Returns a new stack like `model`, in no container yet. A new bag is empty.
function items.create(copy, model, count)
  local item = records.copy_item(model)
  item.id, item.count = ("%s%x"):format(request.nonce, budget.count_new_stack()), count
  item.container, item.lifted_from, item.contents, item.active = nil, nil, nil, nil
  copy:create_item(item)
  if copy:rules(item.definition).container then
    bags.open(copy, item)
  end
  return item
end

local function same_attributes(a, b)
  if a == b or not a or not b then
    return a == b
  end
  local compared = 0
  for name, value in pairs(a) do
    compared = compared + 1
    if b[name] ~= value then
      budget.spend_searching(compared / 4)
      return false
    end
  end
  budget.spend_searching(compared / 2)
  return plain.same(b, a)
end

function items.alike(a, b)
  return a.definition == b.definition
    and a.level == b.level
    and a.bound == b.bound
    and a.expires_at_ms == b.expires_at_ms
    and same_attributes(a.attributes, b.attributes)
end

-- Whether the item may join the stack. Nothing joins a stranded drop, because it would despawn with it.
function items.stack_together(copy, item, stack)
  return items.alike(item, stack)
    and copy:rules(item.definition).max_stack > 1
    and not ground.is_stranded(stack)
end

-- Returns how many more the stack can hold: 0 if it is above a limit that has since been lowered.
function items.room_in(copy, stack)
  return math.max(copy:rules(stack.definition).max_stack - stack.count, 0)
end

-- `is_arriving` is for an item that the owner is only now gaining, whose entry will show it bound.
function items.bind_on_equip(copy, item, is_arriving)
  if not item.bound and copy:rules(item.definition).binds == "equip" then
    local before = plain.copy(item)
    item.bound = true
    copy:touch_item(item)
    if not is_arriving then
      history.note_change(copy, before, item)
    end
  end
end

-- Adds a Portion to one of the lists of an operation's result.
function items.report(result, list, item, count)
  local portion = {
    item_id = item.id,
    definition = item.definition,
    count = count or item.count,
    container = item.container,
  }
  plain.append(result, list, portion)
end

return items
