-- Creates what a NewItem describes, and lands it.
--
-- An item with `contents` is made and filled first, and then lands as any filled bag does, so that every rule
-- sees what is inside it. Contents that do not fit it refuse the transaction, unless the policy is overflow:
-- they then land beside it, because a content change must not refuse loot.

local bags = require("rules.bags")
local budget = require("runtime.budget")
local constants = require("constants")
local history = require("state.history")
local items = require("rules.items")
local landing = require("rules.landing")
local plain = require("plain")
local records = require("state.records")
local refusal = require("runtime.refusal")

local creation = {}

local function with_count(new, count)
  local changed = plain.copy(new)
  changed.count = count
  return changed
end

local function destination_inside(copy, bag, new)
  if not new.at then
    return { containers = bags.containers_of(bag) }
  end
  local container = copy:find_container(bags.container_id(bag, new.at.container))
    or refusal.raise("CONTAINER_NOT_FOUND", "'%s' has no container '%s'", bag.definition, new.at.container)
  return { at = { container = container.id, spot = new.at.spot } }
end

local function require_bag(copy, new)
  if not bags.is_bag(copy:rules(new.definition)) then
    refusal.raise("NOT_ACCEPTED", "'%s' has no container for its contents", new.definition)
  end
end

local make_filled

-- Puts one entry of `contents` in a lifted bag. What does not go in joins `spilled`, or without that refuses.
local function put_inside(copy, bag, new, spilled)
  local item, left = items.describe(copy, new), new.count
  local spilled_inside = spilled and {} -- It counts only once its bag has gone in.
  local _, refused = refusal.catch(function()
    local to = destination_inside(copy, bag, new)
    if not new.contents then
      return landing.land(copy, item, left, to, {}, nil, true)
    end
    require_bag(copy, new)
    while left > 0 do
      item = make_filled(copy, new, spilled_inside)
      landing.land(copy, item, 1, to, {}, nil, true)
      left, item = left - 1, {}
      while spilled_inside and spilled_inside[1] do
        spilled[#spilled + 1] = table.remove(spilled_inside, 1)
      end
    end
  end)
  if refused then
    refusal.raise_if(not spilled and refused)
    if item.id then
      bags.delete(copy, item)
    end
    spilled[#spilled + 1] = with_count(new, new.contents and left or item.count)
  end
end

-- Returns one lifted item, with its contents inside.
function make_filled(copy, new, spilled)
  local bag = items.create(copy, items.describe(copy, new), 1)
  budget.spend_attribute_bytes(records.attribute_bytes_of(bag))
  for _, content in ipairs(new.contents) do
    put_inside(copy, bag, content, spilled)
  end
  return bag
end

local function create_filled(copy, new, to, result)
  local spilled = to.policy == "overflow" and {} or nil
  local had_to_finish = budget.begin_landing(spilled ~= nil, true)
  for made = 0, new.count - 1 do
    local bag = make_filled(copy, new, spilled)
    if landing.land(copy, bag, 1, to, result, nil, true) > 0 then
      bags.delete(copy, bag)
      items.report(result, "left_over", { definition = new.definition }, new.count - made)
      break
    end
    for _, each in ipairs(bags.inside(copy, bag, { bag })) do
      history.note(copy, "created", each, each.count)
    end
  end
  budget.end_landing(had_to_finish)
  for _, rest in ipairs(spilled or {}) do
    creation.create(copy, rest, to, result)
  end
end

function creation.create(copy, new, to, result)
  if new.contents and bags.is_bag(copy:rules(new.definition)) then
    return create_filled(copy, new, to, result)
  elseif new.contents and to.policy ~= "overflow" then
    require_bag(copy, new)
  end
  local item = items.describe(copy, new)
  if landing.land(copy, item, item.count, to, result) > 0 then
    items.report(result, "left_over", item)
  end
  for _, content in ipairs(new.contents or {}) do
    creation.create(
      copy,
      with_count(content, math.min(content.count * new.count, constants.STACK_COUNT)),
      to,
      result
    )
  end
end

return creation
