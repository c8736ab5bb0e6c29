-- Chooses the stacks that meet a recipe's inputs or a barter price. A *need* is { definition or tag, count }.
--
-- The stacks that a player would miss least are offered first, and each gives as much as can still be put to use.
-- An earlier stack moves to another need if that makes room, so the needs are met whenever they can be.

local budget = require("runtime.budget")
local caps = require("rules.caps")
local constants = require("constants")
local consume = require("rules.consume")
local lots = require("rules.lots")
local refs = require("rules.refs")
local refusal = require("runtime.refusal")
local search = require("rules.search")
local tags = require("rules.tags")

local ingredients = {}

-- A search looks at this many stacks before it settles for the best so far.
local STACKS_COMPARED = 100

local function suits(copy, definition, need)
  return need.definition == definition or need.tag and tags.has(copy:rules(definition).tags, need.tag)
end

local function in_order_of_use(stacks)
  local places, sorted = {}, {}
  for position, stack in ipairs(stacks) do
    places[stack], sorted[position] = position, stack
  end
  budget.spend_searching(#stacks * math.log(#stacks + 1) / 2)
  table.sort(sorted, function(a, b)
    if a.expires_at_ms ~= b.expires_at_ms then
      return (a.expires_at_ms or math.huge) < (b.expires_at_ms or math.huge)
    elseif a.bound ~= b.bound then
      return not a.bound
    elseif not a.attributes ~= not b.attributes then
      return not a.attributes
    elseif a.level ~= b.level then
      return a.level < b.level
    end
    return places[a] < places[b]
  end)
  return sorted
end

-- One try at meeting the needs. For each need, `missing` is what it still lacks, and `given` maps stacks to what
-- they give it. `spare` is how many of each tool's matches may be used up.
local Plan = {}
Plan.__index = Plan

-- Has a stack give up to `most` to some need that is not in `tried`. Returns how many it gave.
function Plan:give(stack, most, tried)
  budget.spend_searching(#self.needs / 2)
  for number, need in ipairs(self.needs) do
    if not tried[number] and suits(self.copy, stack.definition, need) then
      tried[number] = true
      local given, count = self.given[number], math.min(most, self.missing[number])
      self.missing[number] = self.missing[number] - count
      for other, share in pairs(count == 0 and given or {}) do
        count = other ~= stack and share > 0 and self:give(other, math.min(most, share), tried) or 0
        if count > 0 then
          given[other] = share - count
          break
        end
      end
      if count > 0 then
        given[stack] = (given[stack] or 0) + count
        return count
      end
    end
  end
  return 0
end

-- Uses as much of a stack as it can, and returns how many.
function Plan:use(stack)
  local most, used = stack.count, 0
  for counted, spare in pairs(self.spare) do
    most = counted[stack] and math.min(most, spare) or most
  end
  repeat
    local count = used < most and self:give(stack, most - used, {}) or 0
    used = used + count
  until count == 0
  for counted, spare in pairs(self.spare) do
    self.spare[counted] = counted[stack] and spare - used or spare
  end
  self.lacking = self.lacking - used
  return used
end

-- Returns the portions that these stacks would give, and the plan.
local function try(copy, needs, spare, named, found)
  local plan = { copy = copy, needs = needs, missing = {}, given = {}, spare = {}, lacking = 0 }
  for number, need in ipairs(needs) do
    plan.missing[number], plan.given[number], plan.lacking = need.count, {}, plan.lacking + need.count
  end
  for counted, count in pairs(spare) do
    plan.spare[counted] = count
  end
  setmetatable(plan, Plan)
  local portions = {}
  for _, stacks in ipairs({ named, in_order_of_use(found) }) do
    for _, stack in ipairs(stacks) do
      local count = plan.lacking > 0 and plan:use(stack) or 0
      portions[#portions + 1] = count > 0 and { item = stack, count = count } or nil
      if count == 0 and stacks == named then
        refusal.raise("NOT_ACCEPTED", "there is no use for item '%s' among the inputs", stack.id)
      end
    end
  end
  return portions, plan
end

local function multiplied(needs, times)
  local scaled = {}
  for number, need in ipairs(needs) do
    scaled[number] =
      { definition = need.definition, tag = need.tag, count = ingredients.times(need.count, times) }
  end
  return scaled
end

-- Returns how many of each tool are spare, by the set of stacks that were counted as it, or refuses if one is
-- missing. A tool may be worn.
local function spare_tools(copy, tools, needs)
  local spare, most_used = {}, 0
  for _, need in ipairs(needs) do
    most_used = most_used + need.count
  end
  for _, tool in ipairs(tools) do
    local query, stacks = lots.query(copy, tool), {}
    query.worn_too = true
    local held = search.count(copy, query, tool.count + most_used, function(item)
      stacks[item] = not caps.waiting(copy, item)
      return stacks[item]
    end)
    if held < tool.count then
      lots.refuse_as_too_few(copy.owner, tool, held)
    end
    spare[stacks] = held - tool.count
  end
  return spare
end

function ingredients.times(count, times)
  if count * times > constants.STACK_COUNT then
    refusal.raise(
      "LIMIT_EXCEEDED",
      "%d times %d passes the limit of %d on a count",
      times,
      count,
      constants.STACK_COUNT
    )
  end
  return count * times
end

-- Returns the portions that meet the needs `times` over, or refuses. `where` has the `containers` to search, and
-- `inputs`, references to the stacks to use first. No tool is used up.
function ingredients.choose(copy, needs, times, where, tools)
  needs = multiplied(needs, times)
  local named, is_named, found, next_try_at = {}, {}, {}, STACKS_COMPARED
  for _, ref in ipairs(where.inputs or {}) do
    local stack = refs.resolve(copy, ref)
    refusal.raise_if(consume.objection(copy, stack))
    named[#named + 1], is_named[stack] = not is_named[stack] and stack or nil, true
  end
  local spare = spare_tools(copy, tools or {}, needs)
  local function wants(definition)
    for _, need in ipairs(needs) do
      if suits(copy, definition, need) then
        return true
      end
    end
  end
  search.each(copy, { wants = wants, containers = where.containers, may_stop = true }, function(item)
    found[#found + 1] = not (is_named[item] or consume.objection(copy, item)) and item or nil
    if #found == next_try_at then
      next_try_at = 2 * next_try_at
      return select(2, try(copy, needs, spare, named, found)).lacking == 0
    end
  end)
  local portions, plan = try(copy, needs, spare, named, found)
  for number, need in ipairs(needs) do
    if plan.missing[number] > 0 then
      lots.refuse_as_too_few(copy.owner, need, need.count - plan.missing[number])
    end
  end
  return portions
end

return ingredients
