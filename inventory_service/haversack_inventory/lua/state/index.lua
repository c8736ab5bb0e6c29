-- The entries of an owner's index: one sorted set, read by prefix, so that finding items costs what
-- is found and not what is stored. Parts are joined by NUL, which no id holds.
--
--   i, container, definition, item id   every item
--   b, container, item id               every bag
--   u, item id                          every unseen item
--   e, time, item id                    items that expire, despawn or move
--   k, once key, time                   once keys, with their expiry or "never"
--   x, time, once key                   once keys that expire

local constants = require("constants")
local records = require("state.records")

local index = {}

-- Keeps the key in being for as long as the owner is.
index.PERMANENT = ""

local DEFINITION_AT, CONTAINER_AT, EXTRAS_AT = records.DEFINITION_AT, records.CONTAINER_AT, records.EXTRAS_AT
local NOTHING = {}

local function sortable(time_ms)
  return ("%015d"):format(time_ms)
end

local function starting_with(parts)
  return { min = "[" .. parts .. "\0", max = "(" .. parts .. "\1" }
end

local function up_to(kind, time_ms)
  return { min = "[" .. kind .. "\0", max = "(" .. kind .. "\0" .. sortable(time_ms) .. "\1" }
end

function index.last_part(found)
  return found:match("^.*%z(.*)$")
end

function index.time_in(found)
  return tonumber(found:match("^.%z(%d+)"))
end

-- Either time may be nil.
function index.earlier(a, b)
  return a and b and math.min(a, b) or a or b
end

-- Takes an item, or the extras of its record.
function index.due_at(item)
  return index.earlier(index.earlier(item.expires_at_ms, item.despawns_at_ms), item.moves_at_ms)
end

-- Returns the entries of the item with this id and record.
function index.entries_of(id, record)
  local container, extras = record[CONTAINER_AT], record[EXTRAS_AT]
  local entries = { "i\0" .. container .. "\0" .. record[DEFINITION_AT] .. "\0" .. id }
  if not extras then
    return entries
  end
  if extras.contents then
    entries[#entries + 1] = "b\0" .. container .. "\0" .. id
  end
  if extras.unseen then
    entries[#entries + 1] = "u\0" .. id
  end
  local due_at = index.due_at(extras)
  if due_at then
    entries[#entries + 1] = "e\0" .. sortable(due_at) .. "\0" .. id
  end
  return entries
end

-- Whether two records of one item have the same entries: a shortcut for a move inside one container.
function index.same_entries(before, after)
  local a, b = before[EXTRAS_AT] or NOTHING, after[EXTRAS_AT] or NOTHING
  return before[CONTAINER_AT] == after[CONTAINER_AT]
    and before[DEFINITION_AT] == after[DEFINITION_AT]
    and a.contents == b.contents
    and a.unseen == b.unseen
    and a.expires_at_ms == b.expires_at_ms
    and a.despawns_at_ms == b.despawns_at_ms
    and a.moves_at_ms == b.moves_at_ms
end

function index.items_in(container_id, definition)
  return starting_with(definition and "i\0" .. container_id .. "\0" .. definition or "i\0" .. container_id)
end

-- Returns the definition and the container in an item's entry.
function index.definition_in(found)
  local container_id, definition = found:match("^i%z(%Z*)%z(%Z*)")
  return definition, container_id
end

-- Returns the rest of a range after an item's entry, or with `skips_definition` after all of its definition.
function index.after(range, found, skips_definition)
  return { min = "(" .. (skips_definition and found:match("^(.*)%z") .. "\1" or found), max = range.max }
end

function index.items_in_bags()
  return { min = "[i\0@", max = "(i\0A" }
end

function index.items_after(cursor)
  local range = starting_with("i")
  range.min = cursor and "(" .. cursor or range.min
  return range
end

function index.bags_in(container_id)
  return starting_with("b\0" .. container_id)
end

function index.unseen()
  return starting_with("u")
end

function index.items_due_by(time_ms)
  return up_to("e", time_ms)
end

function index.items_due_after(time_ms)
  return { min = up_to("e", time_ms).max, max = starting_with("e").max }
end

function index.entries_of_once_key(key, expires_at_ms)
  if not expires_at_ms then
    return { "k\0" .. key .. "\0" .. constants.NEVER }
  end
  local time = sortable(expires_at_ms)
  return { "k\0" .. key .. "\0" .. time, "x\0" .. time .. "\0" .. key }
end

function index.once_key(key)
  return starting_with("k\0" .. key)
end

-- No UTF-8 text holds the byte 255.
function index.once_keys_starting(start)
  return { min = "[k\0" .. start, max = "(k\0" .. start .. "\255" }
end

function index.once_keys_due_by(time_ms)
  return up_to("x", time_ms)
end

return index
