-- Once keys: each lets one transaction commit in an owner's life, or until the key expires.
--
-- A shared key lets all of one call's transactions commit. It is stored as a plain one with the name
-- {scope}key{call id}, which no caller can give, since ids hold no braces.

local index = require("state.index")
local plain = require("plain")
local request = require("runtime.request")
local store = require("state.store")

local once_keys = {}

-- One commit in four, at random, looks for expired keys. It forgets more than four commits can add, so that
-- expired keys leave faster than new ones come.
local COMMITS_PER_SEARCH, FORGOTTEN_AT_ONCE = 4, 32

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

function once_keys.use(copy, key, duration_ms)
  if not copy.once_entries then
    copy.once_entries = { add = nil, remove = nil }
    if tonumber(request.nonce:sub(1, 1), 16) % COMMITS_PER_SEARCH == 0 then
      forget_expired(copy)
    end
  end
  plain.extend(copy.once_entries, "add", index.entries_of_once_key(key, request.after(duration_ms)))
end

function once_keys.use_shared(copy, shared)
  local is_for_ever = shared.ms == 0 and not copy.header.expires_at_ms
  local name = start_of(shared) .. shared.call_id .. "}"
  once_keys.use(copy, name, is_for_ever and shared.ms_without_lifetime or shared.ms)
end

return once_keys
