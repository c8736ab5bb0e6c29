-- Limits on a load: a container's weight, an owner's weight, and the units in a container. Weights are whole
-- thousandths. Nothing is stored: a load is added up when its limit is in question, so only owners with limits
-- pay for them, and no total can drift.
--
-- An operation may not leave a load both over its limit and greater than it found it. So items still move about
-- inside a container that a content change has overloaded.

local bags = require("rules.bags")
local containers = require("rules.containers")
local refusal = require("runtime.refusal")

local loads = {}

local NO_LIMITS = {}

local function sum_over(copy, container_ids, measure)
  local sum = 0
  for _, id in ipairs(container_ids) do
    for _, item in ipairs(copy:items_in(id)) do
      sum = sum + measure(copy, item, item.count)
    end
  end
  return sum
end

local function weight_of(copy, item, count)
  local own = (copy:rules(item.definition).thousandths or 0) * count
  local with_contents = item.contents and count == item.count
  return with_contents and own + sum_over(copy, bags.containers_of(item), weight_of) or own
end

local function units_of(_, _, count)
  return count
end

local function is_carried(container)
  return not (container.bag or container.spec.sealed or container.id == containers.OVERFLOW)
end

local function carried_ids(copy)
  local ids = {}
  for _, container in ipairs(containers.of_owner(copy)) do
    ids[#ids + 1] = is_carried(container) and container.id or nil
  end
  return ids
end

-- Returns this operation's tally of one load: a container's, or with no container the owner's.
local function tally_of(copy, container, measure, most)
  local tallies = copy.scratch.loads or { [weight_of] = {}, [units_of] = {} }
  local key = container or copy
  copy.scratch.loads = tallies
  tallies[measure][key] = tallies[measure][key]
    or { container = container, measure = measure, most = most, gained = 0 }
  return tallies[measure][key]
end

-- Returns the tallies that an item in this container counts in.
local function limits_around(copy, container)
  local spec, owners_most = container.spec, copy.header.max_thousandths
  if not (container.bag or spec.max_thousandths or spec.max_count or owners_most) then
    return NO_LIMITS
  end
  local limits = { spec.max_count and tally_of(copy, container, units_of, spec.max_count) }
  while container do
    if container.spec.max_thousandths then
      limits[#limits + 1] = tally_of(copy, container, weight_of, container.spec.max_thousandths)
    end
    if owners_most and is_carried(container) then
      limits[#limits + 1] = tally_of(copy, nil, weight_of, owners_most)
    end
    container = bags.parent(copy, container)
  end
  return limits
end

local function objection_of(copy, tally, item)
  if tally.measure == units_of then
    return refusal.new("NO_ROOM", "'%s' holds at most %d", tally.container.id, tally.most)
  end
  local name = tally.container and tally.container.id or copy.owner
  local message = "'%s' would take '%s' past its weight limit of %.14g"
  return refusal.new("TOO_HEAVY", message, item.definition, name, tally.most / 1000)
end

function loads.is_limited(copy, container)
  return #limits_around(copy, container) > 0
end

-- Updates the tallies as `count` of an item enter (`sign` 1) or leave (-1) a container.
function loads.note(copy, container, item, count, sign)
  for _, tally in next, limits_around(copy, container) do
    local change = sign * tally.measure(copy, item, count)
    tally.gained = tally.gained + change
    tally.load = tally.load and tally.load + change
  end
end

-- Returns how many of `count` the container can bear, and the objection to more. A bag comes whole or not at all.
function loads.bearable(copy, container, item, count)
  local objection
  for _, tally in ipairs(limits_around(copy, container)) do
    local needed = tally.measure(copy, item, count)
    if needed > 0 and needed > -tally.gained then
      tally.load = tally.load
        or sum_over(copy, tally.container and { tally.container.id } or carried_ids(copy), tally.measure)
      local room = math.max(tally.most - tally.load, -tally.gained, 0)
      if needed > room then
        count = item.contents and 0 or math.floor(room / tally.measure(copy, item, 1))
        objection = objection_of(copy, tally, item)
      end
    end
  end
  return count, objection
end

function loads.end_operation(copy)
  copy.scratch.loads = nil
end

return loads
