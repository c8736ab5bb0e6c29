-- Step 4 of an exchange on a cluster: commits or discards what `prepare` stored, and unlocks the actor.
-- It does nothing unless the lock is still this attempt's.
-- Keys: the actor's, and the receipt. The request is { attempt, verdict, answer, after_cut }.

local constants = require("constants")
local entry = require("runtime.entry")
local export = require("state.export")
local receipts = require("state.receipts")
local records = require("state.records")
local request = require("runtime.request")
local store = require("state.store")

return entry.wrap(function(keys, body)
  local owner_keys = store.owner_keys(keys, 1)
  local attempt, fingerprint, packed_writes = store.pending(owner_keys)
  if attempt ~= body.attempt then
    return { "finished" }
  end
  local write_sets = {}
  if body.verdict == "agreed" then
    write_sets[1] = cmsgpack.unpack(packed_writes)
    write_sets[1].keys = owner_keys
    -- It joins the other half, even if a cut has passed here since: no export has read the locked actor.
    write_sets[1].is_before_cut = export.after_cut(owner_keys.export, body.after_cut) ~= body.after_cut
  end
  if body.verdict ~= "conflict" then
    receipts.commit(write_sets, keys[constants.OWNER_KEYS + 1], fingerprint, body.answer)
  end
  local header = store.record(owner_keys, records.HEADER)
  store.unlock(owner_keys, header and cmsgpack.unpack(header).expires_at_ms, request.settings)
  return { "finished" }
end)
