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
-- Lua copies a whole table each time that it outgrows its size, which is a power of two. So constructors on
-- the common paths name fields that start as nil, and stay within 8 or 16 where they can.

local constants = require("constants")
local plain = require("plain")
local shared = require("shared")

local records = {
  HEADER = constants.HEADER,
  ITEM = constants.ITEM_PREFIX,
  CONTAINER = constants.CONTAINER_PREFIX,
  OCCUPANCY = constants.OCCUPANCY_PREFIX,
  DEFINITION = constants.HOLDING_PREFIX,
}

-- Positions in an item's record.
records.DEFINITION_AT, records.COUNT_AT, records.REVISION_AT = 1, 2, 4
records.CONTAINER_AT, records.EXTRAS_AT = 6, 8

local EXTRAS = constants.ITEM_EXTRAS
local MSGPACK_MAP_OF_THREE = "\131"
local NOTHING = {}

local IS_EXTRA = {}
for _, name in ipairs(EXTRAS) do
  IS_EXTRA[name] = true
end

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
  if record[8] then
    for name, value in next, record[8] do
      item[name] = IS_EXTRA[name] and value or item[name]
    end
  end
  return item
end

-- Returns a shallow copy of an item, made at its full size at once.
function records.copy_item(item)
  local copy = records.to_item(nil, NOTHING)
  for name, value in next, item do
    copy[name] = value
  end
  return copy
end

-- Whether two records of an item are equal. Most that differ do so before any table need be compared.
function records.are_same(a, b)
  return a[2] == b[2] and a[5] == b[5] and a[7].x == b[7].x and a[7].y == b[7].y and plain.same(a, b)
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
