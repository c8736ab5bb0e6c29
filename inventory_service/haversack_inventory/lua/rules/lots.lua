-- Resolves a Lot: first to the items that it matches, then to how many of each it takes.

local bags = require("rules.bags")
local containers = require("rules.containers")
local kinds = require("kinds")
local refs = require("rules.refs")
local refusal = require("runtime.refusal")
local search = require("rules.search")
local tags = require("rules.tags")

local lots = {}

-- Returns the containers that the lot names, or nil.
function lots.named_containers(copy, lot)
  local ids = lot.container and { lot.container } or lot.containers
  return ids and containers.named(copy, ids)
end

-- Returns the query of search.lua for a lot with a definition or a tag.
function lots.query(copy, lot)
  local function has_the_tag(definition)
    return tags.has(copy:rules(definition).tags, lot.tag)
  end
  return { definition = lot.definition, wants = lot.tag and has_the_tag, containers = lot.containers }
end

-- Calls `visit` with each item that the lot matches, in search order, until it returns true.
local function each_match(copy, lot, query, visit)
  if lot.item then
    visit(refs.resolve(copy, lot.item))
  elseif lot.container then
    local container = copy:container(lot.container)
    for _, item in ipairs(kinds.in_order(container, copy:items_in(container.id))) do
      if visit(item) then
        return
      end
    end
  else
    search.each(copy, query, visit)
  end
end

-- Returns the items that a lot matches anywhere in the owner, worn, sealed or not, until they make `enough`.
function lots.held(copy, lot, enough)
  local found, total, query = {}, 0, lots.query(copy, lot)
  query.worn_too, query.sealed_too, query.may_stop = true, true, enough ~= nil
  each_match(copy, lot, query, function(item)
    found[#found + 1], total = item, total + item.count
    return enough and total >= enough
  end)
  return found, total
end

-- Notes an item as matched and returns true, unless it lies inside an earlier match or has one inside it.
local function is_apart(copy, item, overlaps)
  local around, container = {}, copy:container(item.container)
  while container and container.bag do
    if overlaps[container.bag] == "match" then
      return false
    end
    around[#around + 1], container = container.bag, bags.parent(copy, container)
  end
  if overlaps[item.id] then
    return false
  end
  overlaps[item.id] = "match"
  for _, id in ipairs(around) do
    overlaps[id] = "around a match"
  end
  return true
end

-- Returns the matches that can be moved or destroyed, as far as they make up the lot's count. What lies in a
-- matching bag goes with the bag.
--
-- `objection(item)` refuses an item that is named outright, and makes a search pass it over. `worth(item)` says
-- for how many a match counts, if not its own count; nil leaves it out.
function lots.candidates(copy, lot, objection, worth)
  local found, total, overlaps = {}, 0, not lot.item and {}
  local query = not (lot.item or lot.container) and lots.query(copy, lot)
  if query then
    query.may_stop = lot.count ~= nil
  end
  each_match(copy, lot, query, function(item)
    local refused = objection and objection(item)
    refusal.raise_if(lot.item and refused)
    if refused or (overlaps and not is_apart(copy, item, overlaps)) then
      return false
    end
    local counted = not worth and item.count or worth(item)
    if counted then
      found[#found + 1], total = item, total + counted
    end
    return lot.count and total >= lot.count
  end)
  return found
end

function lots.describe(lot)
  if lot.item then
    return "of that item"
  end
  return lot.definition and ("of '%s'"):format(lot.definition)
    or lot.tag and ("tagged '%s'"):format(lot.tag)
    or ("in '%s'"):format(lot.container)
end

function lots.refuse_as_too_few(owner, lot, available)
  refusal.raise(
    "NOT_ENOUGH",
    "'%s' has %d %s available, not %d",
    owner,
    available,
    lots.describe(lot),
    lot.count
  )
end

-- Shares the lot's count out over the candidates, as a list of { item, count }.
function lots.portions(owner, lot, candidates)
  local portions, wanted = {}, lot.count or math.huge
  for _, item in ipairs(candidates) do
    local count = math.min(item.count, wanted)
    if count > 0 then
      portions[#portions + 1] = { item = item, count = count }
      wanted = wanted - count
    end
  end
  if lot.count and wanted > 0 then
    lots.refuse_as_too_few(owner, lot, lot.count - wanted)
  end
  return portions
end

function lots.select(copy, lot, objection)
  return lots.portions(copy.owner, lot, lots.candidates(copy, lot, objection))
end

return lots
