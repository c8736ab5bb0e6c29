-- Once keys: each lets one transaction commit in an owner's life, or until the key expires.
--
-- A shared key lets all of one call's transactions commit. It is stored as a plain one with the name
-- {scope}key{call id}, which no caller can give, since ids hold no braces.

local index = require("state.index")
local request = require("runtime.request")
local store = require("state.store")

local once_keys = {}

-- More than a commit can add, so that expired keys leave faster than new ones come.
local FORGOTTEN_PER_COMMIT = 8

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
  local expired = store.index_range(copy.keys, index.once_keys_due_by(request.now_ms), FORGOTTEN_PER_COMMIT)
  copy.once_entries = { add = {}, remove = {} }
  for _, due in ipairs(expired) do
    for _, entry in ipairs(index.entries_of_once_key(index.last_part(due), index.time_in(due))) do
      table.insert(copy.once_entries.remove, entry)
    end
  end
end

function once_keys.use(copy, key, duration_ms)
  if not copy.once_entries then
    forget_expired(copy)
  end
  for _, entry in ipairs(index.entries_of_once_key(key, request.after(duration_ms))) do
    table.insert(copy.once_entries.add, entry)
  end
end

function once_keys.use_shared(copy, shared)
  local is_for_ever = shared.ms == 0 and not copy.header.expires_at_ms
  local name = start_of(shared) .. shared.call_id .. "}"
  once_keys.use(copy, name, is_for_ever and shared.ms_without_lifetime or shared.ms)
end

return once_keys
