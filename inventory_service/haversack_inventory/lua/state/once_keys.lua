-- Once keys: each lets one transaction commit in an owner's life, or until the key expires.
--
-- A shared key lets all of one call's transactions commit. It is stored as a plain one with the name
-- {scope}key{call id}, which no caller can give, since ids hold no braces. A counter, such as of what the owner
-- has bought, is stored in the same way as {{scope}name{count}, so it expires and is exported as they are.

local index = require("state.index")
local plain = require("plain")
local request = require("runtime.request")
local store = require("state.store")

local once_keys = {}

-- More than a commit adds as a rule, so that expired keys leave faster than new ones come.
local FORGOTTEN_AT_ONCE = 8

local function is_live(entry)
  return (tonumber(index.last_part(entry)) or math.huge) > request.now_ms
end

function once_keys.is_used(copy, key)
  for _, entry in ipairs(store.index_range(copy.keys, index.once_key(key))) do
    if is_live(entry) then
      return true
    end
  end
  return false
end

local function start_of(shared)
  return "{" .. shared.scope .. "}" .. shared.key .. "{"
end

-- Returns the id of the call that holds a shared key, or nil.
function once_keys.holder_of(copy, shared)
  for _, entry in ipairs(store.index_range(copy.keys, index.once_keys_starting(start_of(shared)))) do
    if is_live(entry) then
      return entry:match("{([^{]*)}%z")
    end
  end
end

local function forget_expired(copy)
  local expired = store.index_range(copy.keys, index.once_keys_due_by(request.now_ms), FORGOTTEN_AT_ONCE)
  for _, due in ipairs(expired) do
    plain.extend(
      copy.once_entries,
      "remove",
      index.entries_of_once_key(index.last_part(due), index.time_in(due))
    )
  end
end

local function changes_of(copy)
  if not copy.once_entries then
    copy.once_entries = { add = nil, remove = nil }
    forget_expired(copy)
  end
  return copy.once_entries
end

function once_keys.use(copy, key, duration_ms)
  plain.extend(changes_of(copy), "add", index.entries_of_once_key(key, request.after(duration_ms)))
end

-- Returns a counter's stored value, and takes its entries out of the index.
local function take_counter(copy, start)
  local count = 0
  for _, entry in ipairs(store.index_range(copy.keys, index.once_keys_starting(start))) do
    local key, value = entry:match("^k%z(.*{(%d+)})%z")
    count = is_live(entry) and tonumber(value) or count
    plain.extend(changes_of(copy), "remove", index.entries_of_once_key(key, tonumber(index.last_part(entry))))
  end
  return count
end

-- Adds to a counter, and returns the sum. It starts again from 0 at `ends_at_ms`, if there is one.
function once_keys.add_to_counter(copy, scope, name, count, ends_at_ms)
  local start, changes = "{{" .. scope .. "}" .. name .. "{", changes_of(copy)
  changes.counters = changes.counters or {}
  local counter = changes.counters[start] or { count = take_counter(copy, start) }
  changes.counters[start], counter.count, counter.ends_at_ms = counter, counter.count + count, ends_at_ms
  return counter.count
end

-- Puts the counters that the transaction has changed among its entries.
function once_keys.store_counters(copy)
  for start, counter in pairs(copy.once_entries.counters or {}) do
    local key = ("%s%d}"):format(start, counter.count)
    plain.extend(copy.once_entries, "add", index.entries_of_once_key(key, counter.ends_at_ms))
  end
end

function once_keys.use_shared(copy, shared)
  local is_for_ever = shared.ms == 0 and not copy.header.expires_at_ms
  local name = start_of(shared) .. shared.call_id .. "}"
  once_keys.use(copy, name, is_for_ever and shared.ms_without_lifetime or shared.ms)
end

return once_keys
