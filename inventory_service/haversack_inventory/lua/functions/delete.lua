-- Destroys an owner. Keys: the owner's, and the receipt if there is a request id.

local answers = require("runtime.answers")
local constants = require("constants")
local entry = require("runtime.entry")
local freeze = require("rules.freeze")
local receipts = require("state.receipts")
local refusal = require("runtime.refusal")
local store = require("state.store")
local transaction = require("transaction")
local upkeep = require("upkeep")
local write_set = require("state.write_set")

local function check(copy, expected_revision)
  if copy.header.frozen then
    freeze.refuse(copy.owner)
  end
  transaction.check_revision(copy, expected_revision)
end

return entry.wrap(function(keys, body, fingerprint)
  local receipt_key = keys[constants.OWNER_KEYS + 1]
  local replay = receipts.replay(receipt_key, fingerprint)
  if replay then
    return replay
  end
  local copy = upkeep.open_as_stored(body.owner, store.owner_keys(keys, 1))
  local write_sets, answer = {}, { deleted = false }
  if copy then
    local _, refused = refusal.catch(check, copy, body.expected_revision)
    if refused then
      return receipts.commit({}, receipt_key, fingerprint, answers.refusal(refused, copy.header.revision))
    end
    local origin = { operation = "delete", request_id = body.request_id }
    write_sets, answer = { write_set.ending(copy, "destroyed", origin) }, { deleted = true }
  end
  return receipts.commit(write_sets, receipt_key, fingerprint, cmsgpack.pack(answer))
end)
