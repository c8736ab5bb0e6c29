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

local function run_both(actor, counterparty, body)
  local peeked = body.counterparty and peek.of(counterparty, body)
  local run = transaction.run(actor, body, peeked)
  local theirs = counterparty and half.run(counterparty, run.half, run.results, run.origin)
  local answer = answers.outcome(run.revision, run.results, run.writes.delta, theirs and theirs.delta)
  return { write_sets = { run.writes, theirs }, answer = answer }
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
  local revision = actor and actor.header.revision
  local done, refused = refusal.catch(run_both, actor, counterparty, body)
  done = done or { write_sets = {}, answer = answers.refusal(refused, revision) }
  return receipts.conclude(body, done.write_sets, receipt_key, fingerprint, done.answer)
end)
