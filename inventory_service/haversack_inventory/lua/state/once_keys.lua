-- Once keys: each lets one transaction commit in an owner's life, or until the key expires.

local index = require("state.index")
local request = require("runtime.request")
local store = require("state.store")

local once_keys = {}

-- More than one, so that expired keys leave faster than new ones come.
local FORGOTTEN_PER_NEW_KEY = 8

function once_keys.is_used(copy, key)
  for _, entry in ipairs(store.index_range(copy.keys, index.once_key(key))) do
    if (tonumber(index.last_part(entry)) or math.huge) > request.now_ms then
      return true
    end
  end
  return false
end

function once_keys.use(copy, key, duration_ms)
  local expired = store.index_range(copy.keys, index.once_keys_due_by(request.now_ms), FORGOTTEN_PER_NEW_KEY)
  copy.once_entries = { add = index.entries_of_once_key(key, request.after(duration_ms)), remove = {} }
  for _, due in ipairs(expired) do
    for _, entry in ipairs(index.entries_of_once_key(index.last_part(due), index.time_in(due))) do
      table.insert(copy.once_entries.remove, entry)
    end
  end
end

return once_keys
