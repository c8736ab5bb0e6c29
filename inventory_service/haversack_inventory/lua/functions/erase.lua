-- Forgets an owner and its history. Keys: the owner's.

local WorkingCopy = require("state.working_copy")
local entry = require("runtime.entry")
local refusal = require("runtime.refusal")
local request = require("runtime.request")
local store = require("state.store")

return entry.wrap(function(keys, body)
  local owner_keys = store.owner_keys(keys, 1)
  WorkingCopy.require_unlocked(body.owner, owner_keys)
  -- Damaged data can be erased, but not data in a format that may have keys of which we know nothing.
  local _, _, too_new = pcall(refusal.catch, WorkingCopy.open, body.owner, owner_keys)
  refusal.raise_if(too_new)
  store.commit({ { keys = owner_keys, erase = true, erase_history = true } }, request.settings)
  return { "answered", cmsgpack.pack({}) }
end)
