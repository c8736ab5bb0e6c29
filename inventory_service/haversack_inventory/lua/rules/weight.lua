-- Weight limits, in whole thousandths. Nothing is stored: a container's load is added up when its limit
-- is in question, so only owners with limits pay for them, and no total can drift.
--
-- An operation may not leave a container both over its limit and heavier than it found it. So items
-- still move about inside one that a content change has overloaded.

local bags = require("rules.bags")
local refusal = require("runtime.refusal")

local weight = {}

local NO_LIMITS = {}

local load_of

local function weight_of(copy, item, count)
  local own = (copy:rules(item.definition).thousandths or 0) * count
  local with_contents = item.contents and count == item.count
  return with_contents and own + load_of(copy, item.contents) or own
end

function load_of(copy, container_id)
  local load = 0
  for _, item in ipairs(copy:items_in(container_id)) do
    load = load + weight_of(copy, item, item.count)
  end
  return load
end

-- Returns this operation's tally for each container with a weight limit: this one and those around it.
local function limits_around(copy, container)
  if not (container.bag or container.spec.max_thousandths) then
    return NO_LIMITS
  end
  local limits = {}
  while container do
    if container.spec.max_thousandths then
      local tallies = copy.scratch.weights or {}
      copy.scratch.weights = tallies
      tallies[container] = tallies[container] or { container = container, gained = 0 }
      limits[#limits + 1] = tallies[container]
    end
    container = bags.parent(copy, container)
  end
  return limits
end

function weight.is_limited(copy, container)
  return #limits_around(copy, container) > 0
end

-- Updates the tallies as `count` of an item enter (`sign` 1) or leave (-1) a container.
function weight.note(copy, container, item, count, sign)
  for _, tally in next, limits_around(copy, container) do
    local change = sign * weight_of(copy, item, count)
    tally.gained = tally.gained + change
    tally.load = tally.load and tally.load + change
  end
end

-- Returns how many of `count` the container can bear, and the objection to more. A bag comes whole or not at
-- all.
function weight.bearable(copy, container, item, count)
  local objection
  for _, tally in ipairs(limits_around(copy, container)) do
    local needed = weight_of(copy, item, count)
    if needed > 0 and needed > -tally.gained then
      local limit = tally.container.spec.max_thousandths
      tally.load = tally.load or load_of(copy, tally.container.id)
      local room = math.max(limit - tally.load, -tally.gained, 0)
      if needed > room then
        count = item.contents and 0 or math.floor(room / weight_of(copy, item, 1))
        local message = "'%s' would take '%s' past its weight limit of %.14g"
        objection = refusal.new("TOO_HEAVY", message, item.definition, tally.container.id, limit / 1000)
      end
    end
  end
  return count, objection
end

function weight.end_operation(copy)
  copy.scratch.weights = nil
end

return weight
