-- Forgets an owner and its history. Keys: the owner's.

local WorkingCopy = require("state.working_copy")
local call = require("call")
local entry = require("entry")
local refusal = require("refusal")
local store = require("state.store")

return entry.wrap(function(keys, request)
  local owner_keys = store.owner_keys(keys, 1)
  WorkingCopy.require_unlocked(request.owner, owner_keys)
  -- Damaged data can be erased, but not data in a format that may have keys of which we know nothing.
  local _, _, too_new = pcall(refusal.catch, WorkingCopy.open, request.owner, owner_keys)
  refusal.raise_if(too_new)
  store.commit({ { keys = owner_keys, erase = true, erase_history = true } }, call.settings)
  return { "answered", cmsgpack.pack({}) }
end)
