-- The stored form of an owner: one hash of msgpack records. decode/records.py reads the same form.
--
--   owner            the header: format, revision, commit id, counters and OwnerInfo
--   i:<item id>      an item: { definition, count, level, revision, arrival, container, spot, extras }.
--                    It is a list because there are many; `extras` is a map, absent if it would be empty
--   c:<container id> a container's spec and what watchers see of its state
--   o:<container id> its occupancy, in the form that its kind chooses; a tall grid goes on in o:<id>{1} …
--   d:<definition>   a holding, { holders, totals, rules }, for each definition that the owner holds. The
--                    totals are stored under the name `ledger`
--
-- layout.py holds the prefixes and the list of extras.
--
-- Lua copies a whole table each time that it outgrows its size, so the constructors in working_copy.lua and
-- write_set.lua name every field, even those that start as nil.

local constants = require("constants")
local shared = require("shared")

local records = {
  HEADER = constants.HEADER,
  ITEM = constants.ITEM_PREFIX,
  CONTAINER = constants.CONTAINER_PREFIX,
  OCCUPANCY = constants.OCCUPANCY_PREFIX,
  DEFINITION = constants.HOLDING_PREFIX,
}

-- Positions in an item's record.
records.COUNT_AT, records.REVISION_AT, records.CONTAINER_AT = 2, 4, 6

local EXTRAS = constants.ITEM_EXTRAS
local MSGPACK_MAP_OF_THREE = "\131"
local NOTHING = {}

-- Returns the size of an item's attributes and reservation, in bytes as limits.py counts them.
function records.attribute_bytes_of(item)
  local bytes = 0
  for name, value in pairs(item.attributes or NOTHING) do
    bytes = bytes + #name + #value + constants.ATTRIBUTE_OVERHEAD
  end
  for _, owner in ipairs(item.reserved_for or NOTHING) do
    bytes = bytes + #owner + constants.RESERVATION_OVERHEAD
  end
  return bytes
end

function records.from_item(item)
  local extras
  for position = 1, #EXTRAS do
    local name = EXTRAS[position]
    if item[name] then
      extras = extras or {}
      extras[name] = item[name]
    end
  end
  return {
    item.definition,
    item.count,
    item.level,
    item.revision,
    item.arrival,
    item.container,
    item.spot,
    extras,
  }
end

function records.to_item(id, record)
  local item = {
    id = id,
    definition = record[1],
    count = record[2],
    level = record[3],
    revision = record[4],
    arrival = record[5],
    container = record[6],
    spot = record[7],
    lifted_from = nil, -- Never stored. A ninth field makes Lua allocate 16, which leaves seven for extras.
  }
  local extras = record[8]
  if extras then
    for position = 1, #EXTRAS do
      local name = EXTRAS[position]
      if extras[name] ~= nil then
        item[name] = extras[name]
      end
    end
  end
  return item
end

-- Unpacks a container. Its `spec` and `blocked` are shared with other calls, so copy them to change them.
function records.to_container(packed)
  local stored = shared.unpack(packed)
  return {
    id = stored.id,
    spec = stored.spec,
    bag = stored.bag,
    blocked = stored.blocked,
    active = stored.active,
    configured = stored.configured,
    removable = stored.removable,
  }
end

-- Packs a holding. Its rules are packed already, and stay so in memory: they are large and rarely change.
function records.pack_holding(held)
  return MSGPACK_MAP_OF_THREE
    .. cmsgpack.pack("holders", held.holders, "ledger", held.totals, "rules")
    .. held.rules
end

function records.to_holding(packed)
  local rules_at, first, holders, _, totals, last = cmsgpack.unpack_limit(packed, 5, #MSGPACK_MAP_OF_THREE)
  if first == "holders" and last == "rules" then
    return { holders = holders, totals = totals, rules = packed:sub(rules_at + 1) }
  end
  local held = cmsgpack.unpack(packed) -- An import may have its fields in any order.
  return { holders = held.holders, totals = held.ledger, rules = cmsgpack.pack(held.rules) }
end

return records
