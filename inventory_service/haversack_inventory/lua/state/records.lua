-- The stored form of an owner: one hash of msgpack records. replies.py reads the same form.
--
--   owner            the header: format, revision, commit id, counters and OwnerInfo
--   i:<item id>      an item, as a list, because there are many
--   c:<container id> a container's spec and what watchers see of its state
--   o:<container id> its occupancy, in the form that its kind chooses
--   d:<definition>   { holders, ledger, rules } for each definition that the owner holds

local records = { HEADER = "owner", ITEM = "i:", CONTAINER = "c:", OCCUPANCY = "o:", DEFINITION = "d:" }

local OPTIONAL_ITEM_FIELDS = {
  "attributes",
  "bound",
  "unseen",
  "active",
  "contents",
  "expires_at_ms",
  "reserved_for",
  "reserved_until_ms",
  "despawns_at_ms",
  "homeless",
}

function records.from_item(item)
  local optional
  for _, field in ipairs(OPTIONAL_ITEM_FIELDS) do
    if item[field] then
      optional = optional or {}
      optional[field] = item[field]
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
    optional,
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
  }
  if record[8] then
    for field, value in pairs(record[8]) do
      item[field] = value
    end
  end
  return item
end

return records
