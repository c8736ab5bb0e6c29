-- Runs one transaction.
-- Keys: the owner's four, the counterparty's four if there is one, and the receipt unless there is
-- no request id. The answer is the list { outcome, delta, counterparty's delta }.

local entry = require("entry")
local receipts = require("state.receipts")
local refusal = require("refusal")
local store = require("state.store")
local transaction = require("transaction")
local upkeep = require("upkeep")

-- The deltas are packed already, so the list around them is written by hand.
local MSGPACK_LIST_OF_THREE, MSGPACK_NIL = "\147", "\192"

local function run(actor, counterparty, request)
  local results, write_sets = transaction.run(actor, counterparty, request)
  local answer = MSGPACK_LIST_OF_THREE
    .. cmsgpack.pack({ revision = actor.header.revision, results = results })
    .. (write_sets[1].delta or MSGPACK_NIL)
    .. (write_sets[2] and write_sets[2].delta or MSGPACK_NIL)
  return { answer = answer, write_sets = write_sets }
end

return entry.wrap(function(keys, request, fingerprint)
  local receipt_key = request.request_id and keys[#keys]
  local replay = receipts.replay(receipt_key, fingerprint)
  if replay then
    return replay
  end

  local actor = upkeep.open(request.owner, store.owner_keys(keys, 1))
  local counterparty = request.counterparty and upkeep.open(request.counterparty, store.owner_keys(keys, 5))
  local revision = actor and actor.header.revision
  local done, refused = refusal.catch(run, actor, counterparty, request)
  if refused then
    refused.revision = revision
    done = { answer = cmsgpack.pack({ refusal = refused }), write_sets = {} }
  end

  if request.dry_run then
    return { "answered", done.answer }
  end
  return receipts.commit(done.write_sets, receipt_key, fingerprint, done.answer)
end)
