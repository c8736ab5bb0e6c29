-- Forgets an owner and its history. With a ledger, the erasure is itself an entry of the history: the ledger
-- needs the entries before it for its totals, and then deletes them.
-- Keys: the owner's, and the receipt if there is a request id.

local WorkingCopy = require("state.working_copy")
local constants = require("constants")
local entry = require("runtime.entry")
local history = require("state.history")
local receipts = require("state.receipts")
local refusal = require("runtime.refusal")
local request = require("runtime.request")
local store = require("state.store")

return entry.wrap(function(keys, body, fingerprint)
  local receipt_key = keys[constants.OWNER_KEYS + 1]
  local replay = receipts.replay(receipt_key, fingerprint)
  if replay then
    return replay
  end
  local owner_keys = store.owner_keys(keys, 1)
  WorkingCopy.require_unlocked(body.owner, owner_keys)
  -- Damaged data can be erased, but not data in a format that may have keys of which we know nothing.
  local _, _, too_new = pcall(refusal.catch, WorkingCopy.open, body.owner, owner_keys)
  refusal.raise_if(too_new)
  local writes = { keys = owner_keys, erase = true, is_erasure = true }
  if request.settings.has_ledger then
    writes.history = history.entry({ operation = "erase", erases = true })
  else
    writes.erase_history = true
  end
  return receipts.commit({ writes }, receipt_key, fingerprint, cmsgpack.pack({}))
end)
