-- Runs one transaction, with its counterparty if it has one. On a cluster, an exchange takes the steps
-- that start with functions/peek.lua instead.
-- Keys: the owner's, the counterparty's if there is one, and the receipt unless there is no request id.

local answers = require("runtime.answers")
local constants = require("constants")
local entry = require("runtime.entry")
local half = require("exchange.half")
local peek = require("exchange.peek")
local receipts = require("state.receipts")
local refusal = require("runtime.refusal")
local store = require("state.store")
local transaction = require("transaction")
local upkeep = require("upkeep")

-- Returns the answer, and puts the owners' writes in `write_sets`.
local function run_both(actor, counterparty, body, write_sets)
  local run = transaction.run(actor, body, body.counterparty and peek.of(counterparty, body))
  local theirs = counterparty and half.run(counterparty, run.half, run.results, run.origin, true)
  write_sets[1], write_sets[2] = run.writes, theirs
  return answers.outcome(actor.header.revision, run.results, run.writes.delta, theirs and theirs.delta)
end

return entry.wrap(function(keys, body, fingerprint)
  local receipt_key = body.request_id and keys[#keys]
  local replay = receipts.replay(receipt_key, fingerprint)
  if replay then
    return replay
  end

  local actor = upkeep.open(body.owner, store.owner_keys(keys, 1))
  local counterparty = body.counterparty
    and upkeep.open(body.counterparty, store.owner_keys(keys, constants.OWNER_KEYS + 1))
  local revision, write_sets = actor and actor.header.revision, { nil, nil }
  local answer, refused = refusal.catch(run_both, actor, counterparty, body, write_sets)
  answer = answer or answers.refusal(refused, revision)
  return receipts.conclude(body, write_sets, receipt_key, fingerprint, answer)
end)
