-- The stored form of an owner: one hash of msgpack records. decode/records.py reads the same form.
--
--   owner            the header: format, revision, commit id, counters and OwnerInfo
--   i:<item id>      an item, as a list, because there are many
--   c:<container id> a container's spec and what watchers see of its state
--   o:<container id> its occupancy, in the form that its kind chooses; a tall grid goes on in o:<id>{1} …
--   d:<definition>   a holding, { holders, ledger, rules }, for each definition that the owner holds
--
-- Lua copies a whole table each time that it outgrows its size, so the constructors here and in
-- working_copy.lua name every field, even those that start as nil.

local constants = require("constants")
local shared = require("shared")

local records = { HEADER = "owner", ITEM = "i:", CONTAINER = "c:", OCCUPANCY = "o:", DEFINITION = "d:" }

records.REVISION = 4 -- Its place in an item's record.

local MSGPACK_MAP_OF_THREE = "\131"
local NO_EXTRAS = {}

local function extras_of(item)
  local has_any = item.attributes
    or item.bound
    or item.unseen
    or item.active
    or item.contents
    or item.expires_at_ms
    or item.reserved_for
    or item.despawns_at_ms
    or item.homeless
  return has_any
      and {
        attributes = item.attributes or nil,
        bound = item.bound or nil,
        unseen = item.unseen or nil,
        active = item.active or nil,
        contents = item.contents or nil,
        expires_at_ms = item.expires_at_ms or nil,
        reserved_for = item.reserved_for or nil,
        reserved_until_ms = item.reserved_until_ms or nil,
        despawns_at_ms = item.despawns_at_ms or nil,
        homeless = item.homeless or nil,
      }
    or nil
end

-- What an item carries beyond its fixed fields, in bytes as limits.py counts them.
function records.cargo_of(item)
  local bytes = 0
  for name, value in pairs(item.attributes or NO_EXTRAS) do
    bytes = bytes + #name + #value + constants.ATTRIBUTE_OVERHEAD
  end
  for _, owner in ipairs(item.reserved_for or NO_EXTRAS) do
    bytes = bytes + #owner + constants.RESERVATION_OVERHEAD
  end
  return bytes
end

function records.from_item(item)
  local definition, container = item.definition, item.container
  return {
    definition,
    item.count,
    item.level,
    item.revision,
    item.arrival,
    container,
    item.spot,
    extras_of(item),
  }
end

function records.to_item(id, record)
  local extras = record[8] or NO_EXTRAS
  return {
    id = id,
    definition = record[1],
    count = record[2],
    level = record[3],
    revision = record[4],
    arrival = record[5],
    container = record[6],
    spot = record[7],
    attributes = extras.attributes,
    bound = extras.bound,
    unseen = extras.unseen,
    active = extras.active,
    contents = extras.contents,
    expires_at_ms = extras.expires_at_ms,
    reserved_for = extras.reserved_for,
    reserved_until_ms = extras.reserved_until_ms,
    despawns_at_ms = extras.despawns_at_ms,
    homeless = extras.homeless,
    lifted_from = nil,
  }
end

-- Most owners' containers are alike. Whoever changes `spec` or `blocked` copies it first.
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

-- In memory a holding's rules stay packed: they are large, the same in every owner, and rarely change.
function records.pack_holding(held)
  return MSGPACK_MAP_OF_THREE
    .. cmsgpack.pack("holders", held.holders, "ledger", held.ledger, "rules")
    .. held.rules
end

function records.to_holding(packed)
  local rules_at, first, holders, _, ledger, last = cmsgpack.unpack_limit(packed, 5, #MSGPACK_MAP_OF_THREE)
  if first == "holders" and last == "rules" then
    return { holders = holders, ledger = ledger, rules = packed:sub(rules_at + 1) }
  end
  local held = cmsgpack.unpack(packed) -- An import may have its fields in any order.
  held.rules = cmsgpack.pack(held.rules)
  return held
end

return records
