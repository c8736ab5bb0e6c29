-- Limits on how many of a definition an owner has or wears, and on how many a slot holds.
--
-- Only what comes in is checked, so what is there already still moves about. Overflow is outside: nothing in it
-- counts, and claiming from it is a way in.

local bags = require("rules.bags")
local containers = require("rules.containers")
local kinds = require("kinds")
local refusal = require("runtime.refusal")
local search = require("rules.search")

local caps = {}

local function is_in_overflow(copy, container)
  return bags.outermost(copy, container).id == containers.OVERFLOW
end

local function room_to_own(copy, definition, most)
  local query = { definition = definition, worn_too = true, sealed_too = true, but_overflow = true }
  return math.max(most - search.count(copy, query, most), 0)
end

local function too_many_owned(copy, definition, most)
  return refusal.new("LIMIT_REACHED", "'%s' may have at most %d of '%s'", copy.owner, most, definition)
end

-- Returns how many of `count` the owner may gain, and the objection to more. A bag comes whole or not at all.
local function ownable(copy, item, count)
  local wanted, in_order = { [item.definition] = count }, { item.definition }
  for _, inner in ipairs(bags.inside(copy, item)) do
    in_order[#in_order + 1] = not wanted[inner.definition] and inner.definition or nil
    wanted[inner.definition] = (wanted[inner.definition] or 0) + inner.count
  end
  for _, definition in ipairs(in_order) do
    local most = copy:rules(definition).max_owned
    local room = most and room_to_own(copy, definition, most)
    if room and wanted[definition] > room then
      return item.contents and 0 or room, too_many_owned(copy, definition, most)
    end
  end
  return count
end

local function is_a_way_in(copy, item, container)
  local root, origin = bags.outermost(copy, container), bags.origin_of(copy, item)
  local is_owned_there = root.id ~= containers.OVERFLOW and not root.bag -- A new bag is filled before it lands.
  return is_owned_there and (not origin or is_in_overflow(copy, origin))
end

local function room_to_wear(copy, item, most)
  for _, container in ipairs(containers.of_owner(copy)) do
    for _, worn in
      ipairs(kinds.of(container).holds_worn_items and copy:items_in(container.id, item.definition) or {})
    do
      most = most - worn.count
    end
  end
  return math.max(most, 0)
end

-- Returns how many of `count` may lie at a spot, and the objection to more. `stack` is one there that they join.
function caps.allowed(copy, container, item, count, spot, stack)
  local rules, objection = copy:rules(item.definition), nil
  if (rules.max_owned or item.contents) and is_a_way_in(copy, item, container) then
    count, objection = ownable(copy, item, count)
  end
  if not spot.slot then
    return count, objection
  end
  local kind, origin = kinds.of(container), bags.origin_of(copy, item)
  if rules.max_worn and kind.holds_worn_items and not (origin and kinds.of(origin).holds_worn_items) then
    local room = room_to_wear(copy, item, rules.max_worn)
    if count > room then
      local message = "'%s' may wear at most %d of '%s'"
      count, objection =
        room, refusal.new("LIMIT_REACHED", message, copy.owner, rules.max_worn, item.definition)
    end
  end
  local most = kind.max_count_at(container, spot)
  local room = most and math.max(most - (stack and stack.count or 0), 0)
  if room and count > room then
    count, objection = room, refusal.new("NO_ROOM", "slot '%s' holds at most %d", spot.slot, most)
  end
  return count, objection
end

-- Returns an objection if the item waits in overflow and the owner may not have all of it. It can then only be
-- claimed or destroyed, or the limit would mean nothing.
function caps.waiting(copy, item)
  local may_be_limited = copy:rules(item.definition).max_owned or item.contents
  if may_be_limited and is_in_overflow(copy, copy:container(item.container)) then
    return select(2, ownable(copy, item, item.count))
  end
  return nil
end

return caps
