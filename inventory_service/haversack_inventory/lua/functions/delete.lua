-- Destroys an owner. Keys: the owner's four, and the receipt if there is a request id.

local entry = require("entry")
local receipts = require("state.receipts")
local refusal = require("refusal")
local store = require("state.store")
local transaction = require("transaction")
local upkeep = require("upkeep")
local write_set = require("state.write_set")

return entry.wrap(function(keys, request, fingerprint)
  local replay = receipts.replay(keys[5], fingerprint)
  if replay then
    return replay
  end
  local copy = upkeep.open_as_stored(request.owner, store.owner_keys(keys, 1))
  local write_sets, answer = {}, { deleted = false }
  if copy then
    local _, refused = refusal.catch(transaction.check_revision, copy, request.expected_revision)
    if refused then
      refused.revision = copy.header.revision
      answer = { refusal = refused }
    else
      local origin = { operation = "delete", request_id = request.request_id }
      write_sets, answer = { write_set.ending(copy, "destroyed", origin) }, { deleted = true }
    end
  end
  return receipts.commit(write_sets, keys[5], fingerprint, cmsgpack.pack(answer))
end)
