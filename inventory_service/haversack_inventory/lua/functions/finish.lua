-- Step 4 of an exchange on a cluster: commits or discards what `prepare` stored, and unlocks the actor.
-- It does nothing unless the lock is still this attempt's.
-- Keys: the actor's, and the receipt. The request is { attempt, verdict, answer }.

local call = require("call")
local constants = require("constants")
local entry = require("entry")
local receipts = require("state.receipts")
local records = require("state.records")
local store = require("state.store")

return entry.wrap(function(keys, request)
  local owner_keys = store.owner_keys(keys, 1)
  local attempt, fingerprint, packed_writes = store.pending(owner_keys)
  if attempt ~= request.attempt then
    return { "finished" }
  end
  local write_sets = {}
  if request.verdict == "agreed" then
    write_sets[1] = cmsgpack.unpack(packed_writes)
    write_sets[1].keys = owner_keys
  end
  if request.verdict ~= "conflict" then
    receipts.commit(write_sets, keys[constants.OWNER_KEYS + 1], fingerprint, request.answer)
  end
  local header = store.record(owner_keys, records.HEADER)
  store.unlock(owner_keys, header and cmsgpack.unpack(header).expires_at_ms, call.settings)
  return { "finished" }
end)
