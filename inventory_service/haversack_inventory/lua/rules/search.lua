-- Walks an owner's containers for the items of some definitions, in search order: each container's own items,
-- and then the bags in it. It reads only what matches, and the bags on the way. A query has:
--
--   definition or wants   the one definition; or a function that says whether a definition is wanted
--   containers            where to start, by id. The default is the owner's own, but for the sealed ones
--   worn_too              what is worn matches too, as it does anyway in a container that is named
--   sealed_too            it enters sealed containers, and items' slots
--   but_overflow          it leaves out overflow
--   may_stop              the caller stops when it has enough. Search order then holds only within each page
--                         of a container's matches, since it would take all of them to know the first

local budget = require("runtime.budget")
local bags = require("rules.bags")
local containers = require("rules.containers")
local kinds = require("kinds")
local plain = require("plain")

local search = {}

local STACKS_IN_PAGE = 100
-- Past this many bags in a container, it is cheaper to ask the index which of them lead to a match.
local FEW_BAGS = 32
local WORK_TO_JUDGE = 6
local NOTHING = {}

-- Returns `wants`, judging each definition only once.
local function remembering(wants)
  local known = {}
  return function(definition)
    if known[definition] == nil then
      budget.spend_searching(WORK_TO_JUDGE)
      known[definition] = wants(definition) or false
    end
    return known[definition]
  end
end

-- Returns, by container id, the bags in it that have a match somewhere inside.
local function bags_with_matches(copy, wants)
  local by_container, is_listed = {}, {}
  for id in pairs(copy:bag_containers_with(wants)) do
    local container = copy:find_container(id)
    local bag = container and container.bag and copy:item(container.bag)
    while bag and bag.container and not is_listed[bag] do
      is_listed[bag] = true
      plain.append(by_container, bag.container, bag)
      container = copy:find_container(bag.container) -- A refit may have removed it.
      bag = container and container.bag and copy:item(container.bag)
    end
  end
  return by_container
end

local function visit_items(walk, container)
  local copy, query, rest = walk.copy, walk.query, nil
  repeat
    local found
    found, rest =
      copy:some_items_in(container.id, query.definition, walk.wants, query.may_stop and STACKS_IN_PAGE, rest)
    for _, item in ipairs(kinds.in_order(container, found)) do
      if walk.visit(item) then
        return true
      end
    end
  until not rest
  return false
end

local function visit_container(walk, container, is_named)
  local copy, query = walk.copy, walk.query
  if walk.visited[container] then
    return false
  end
  walk.visited[container] = true
  local spares_items = kinds.of(container).holds_worn_items and not (query.worn_too or is_named)
  if not spares_items and visit_items(walk, container) then
    return true
  end
  local inner_bags = not walk.bags_with_matches and copy:few_bags_in(container.id, FEW_BAGS)
  if not inner_bags then
    walk.bags_with_matches = walk.bags_with_matches or bags_with_matches(copy, walk.wants)
    inner_bags = walk.bags_with_matches[container.id] or NOTHING
  end
  for _, bag in ipairs(kinds.in_order(container, inner_bags)) do
    for _, id in ipairs(bags.containers_of(bag)) do
      local inner = copy:container(id)
      if (query.sealed_too or not inner.spec.sealed) and visit_container(walk, inner, false) then
        return true
      end
    end
  end
  return false
end

-- Calls `visit` with each match, until it returns true. It must move nothing.
function search.each(copy, query, visit)
  local wants = query.wants and remembering(query.wants)
    or function(definition)
      return definition == query.definition
    end
  local walk = { copy = copy, query = query, wants = wants, visit = visit, visited = {} }
  local is_named = query.containers ~= nil
  for _, container in ipairs(containers.named(copy, query.containers or copy.header.containers)) do
    local is_closed = container.spec.sealed and not (is_named or query.sealed_too)
    local is_left_out = query.but_overflow and container.id == containers.OVERFLOW
    if not (is_closed or is_left_out) and visit_container(walk, container, is_named) then
      return
    end
  end
end

-- Returns how many units match, counting no further than `enough`. With `counts`, only items that pass it.
function search.count(copy, query, enough, counts)
  local total = 0
  query.may_stop = true
  search.each(copy, query, function(item)
    total = total + ((not counts or counts(item)) and item.count or 0)
    return total >= enough
  end)
  return total
end

return search
