-- The entries of an owner's index: one sorted set, read by prefix, so that finding items costs what
-- is found and not what is stored. Parts are joined by NUL, which no id holds.
--
--   i, container, definition, item id   every item
--   b, container, item id               every bag
--   u, item id                          every unseen item
--   e, time, item id                    items that expire or despawn
--   k, once key, time                   once keys, with their expiry or "never"
--   x, time, once key                   once keys that expire

local constants = require("constants")

local index = {}

-- Keeps the key in being for as long as the owner is.
index.PERMANENT = ""

local function entry(...)
  return table.concat({ ... }, "\0")
end

local function sortable(time_ms)
  return ("%015d"):format(time_ms)
end

local function starting_with(...)
  local prefix = entry(...)
  return { min = "[" .. prefix .. "\0", max = "(" .. prefix .. "\1" }
end

local function up_to(kind, time_ms)
  return { min = "[" .. kind .. "\0", max = "(" .. entry(kind, sortable(time_ms)) .. "\1" }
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

function index.due_at(item)
  return index.earlier(item.expires_at_ms, item.despawns_at_ms)
end

function index.entries_of(item)
  local entries = { "i\0" .. item.container .. "\0" .. item.definition .. "\0" .. item.id }
  if item.contents then
    entries[#entries + 1] = entry("b", item.container, item.id)
  end
  if item.unseen then
    entries[#entries + 1] = entry("u", item.id)
  end
  if index.due_at(item) then
    entries[#entries + 1] = entry("e", sortable(index.due_at(item)), item.id)
  end
  return entries
end

-- A shortcut for the commonest change, a move inside one container.
function index.same_entries(a, b)
  return a.container == b.container
    and a.contents == b.contents
    and a.unseen == b.unseen
    and a.expires_at_ms == b.expires_at_ms
    and a.despawns_at_ms == b.despawns_at_ms
end

function index.items_in(container_id, definition)
  return definition and starting_with("i", container_id, definition) or starting_with("i", container_id)
end

function index.items_after(cursor)
  local range = starting_with("i")
  range.min = cursor and "(" .. cursor or range.min
  return range
end

function index.bags_in(container_id)
  return starting_with("b", container_id)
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
    return { entry("k", key, constants.NEVER) }
  end
  return { entry("k", key, sortable(expires_at_ms)), entry("x", sortable(expires_at_ms), key) }
end

function index.once_key(key)
  return starting_with("k", key)
end

-- No UTF-8 text holds the byte 255.
function index.once_keys_starting(start)
  return { min = "[" .. entry("k", start), max = "(" .. entry("k", start) .. "\255" }
end

function index.once_keys_due_by(time_ms)
  return up_to("x", time_ms)
end

return index
