-- What an item is, wherever it lies: how one is made, when two stack, and when one binds.

local bags = require("rules.bags")
local budget = require("runtime.budget")
local ground = require("kinds.ground")
local history = require("state.history")
local plain = require("plain")
local records = require("state.records")
local request = require("runtime.request")

local items = {}

-- Berries that are picked moments apart still stack.
local LIFETIMES_PER_LEEWAY = 100

-- Binds an item and sets its unseen badge as it enters an owner, before it is compared with stacks there.
function items.receive(copy, item)
  local rules = copy:rules(item.definition)
  item.bound = item.bound or (rules.binds == "pickup" and copy.header.binds_items) or nil
  item.unseen = not copy.scratch.is_stocking and rules.notify_on_pickup or nil
end

-- Has the item move to a container after a while, or with a duration of 0 not at all.
function items.schedule_move(copy, item, container_id, duration_ms)
  item.moves_at_ms = request.after(duration_ms)
  item.move_to = item.moves_at_ms and copy:container(container_id).id
end

-- Returns the item that a NewItem describes. It has no id: `landing.land` makes real stacks from it.
function items.describe(copy, new)
  local item = {
    definition = new.definition,
    count = new.count,
    level = new.level or 1,
    attributes = new.attributes,
    bound = new.bound,
    expires_at_ms = request.after(
      not new.move_to and new.lifetime_ms or copy:rules(new.definition).lifetime_ms
    ),
  }
  if new.move_to then
    items.schedule_move(copy, item, new.move_to, new.lifetime_ms)
  end
  items.receive(copy, item)
  return item
end

-- Returns a new stack like `model`, in no container yet. A new bag is empty.
function items.create(copy, model, count)
  local item = records.copy_item(model)
  item.id, item.count = ("%s%x"):format(request.nonce, budget.count_new_stack()), count
  item.container, item.lifted_from, item.active = nil, nil, nil
  if item.contents then
    item.contents, item.containers = nil, nil
  end
  copy:create_item(item)
  if bags.is_bag(copy:rules(item.definition)) then
    bags.fit(copy, item)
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

-- Whether two stacks are of the same thing. Their expiry times may differ by `leeway_ms`.
function items.alike(a, b, leeway_ms)
  local a_expiry, b_expiry = a.expires_at_ms, b.expires_at_ms
  return a.definition == b.definition
    and a.level == b.level
    and a.bound == b.bound
    and (a_expiry == b_expiry or (a_expiry and b_expiry and math.abs(a_expiry - b_expiry) <= leeway_ms))
    and a.moves_at_ms == b.moves_at_ms
    and a.move_to == b.move_to
    and same_attributes(a.attributes, b.attributes)
end

-- Whether the item may join the stack. Nothing joins a stranded drop, because it would despawn with it.
function items.stack_together(copy, item, stack)
  local rules = copy:rules(item.definition)
  return rules.max_stack > 1
    and items.alike(item, stack, (rules.lifetime_ms or 0) / LIFETIMES_PER_LEEWAY)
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
