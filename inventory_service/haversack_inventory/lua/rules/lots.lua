-- Resolves a Lot: first to the items that it matches, then to how many of each it takes.

local bags = require("rules.bags")
local containers = require("rules.containers")
local kinds = require("kinds")
local plain = require("plain")
local refs = require("rules.refs")
local refusal = require("runtime.refusal")
local tags = require("rules.tags")

local lots = {}

-- Returns the containers that the lot names, or nil.
function lots.named_containers(copy, lot)
  local ids = lot.container and { lot.container } or lot.containers
  return ids and containers.named(copy, ids)
end

-- Returns every item that the lot matches, in search order.
function lots.matches(copy, lot)
  if lot.item then
    return { refs.resolve(copy, lot.item) }
  end
  local found = {}
  for _, container in ipairs(lots.named_containers(copy, lot) or containers.for_searching(copy, lot.worn_too)) do
    local matching = plain.filter(copy:items_in(container.id, lot.definition), function(item)
      return not lot.tag or tags.has(copy:rules(item.definition).tags, lot.tag)
    end)
    for _, item in ipairs(kinds.in_order(container, matching)) do
      found[#found + 1] = item
    end
  end
  return found
end

-- Returns the items that are not inside another of them.
local function outside_one_another(copy, found)
  local matched = {}
  for _, item in ipairs(found) do
    matched[item.id] = true
  end
  return plain.filter(found, function(item)
    local container = copy:container(item.container)
    while container and not matched[container.bag or false] do
      container = bags.parent(copy, container)
    end
    return not container
  end)
end

-- Returns the matches that can be moved or destroyed. `objection(item)` refuses an item that is named
-- outright, and makes a search pass it over. What lies in a matching bag goes with the bag.
function lots.candidates(copy, lot, objection)
  local found = plain.filter(lots.matches(copy, lot), function(item)
    local refused = objection and objection(item)
    refusal.raise_if(lot.item and refused)
    return not refused
  end)
  return #found > 1 and outside_one_another(copy, found) or found
end

function lots.describe(lot)
  if lot.item then
    return "of that item"
  end
  return lot.definition and ("of '%s'"):format(lot.definition)
    or lot.tag and ("tagged '%s'"):format(lot.tag)
    or ("in '%s'"):format(lot.container)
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
    refusal.raise(
      "NOT_ENOUGH",
      "'%s' has %d %s available, not %d",
      owner,
      lot.count - wanted,
      lots.describe(lot),
      lot.count
    )
  end
  return portions
end

function lots.select(copy, lot, objection)
  return lots.portions(copy.owner, lot, lots.candidates(copy, lot, objection))
end

function lots.total(found)
  local total = 0
  for _, item in ipairs(found) do
    total = total + item.count
  end
  return total
end

return lots
