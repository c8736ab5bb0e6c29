-- Step 2 of an exchange on a cluster: runs the transaction at the actor, and locks the actor with the
-- writes that `finish` will make if the counterparty agrees.
-- Keys: the actor's, and the receipt unless there is no request id.
-- Arguments: what `peek` gave, and the actor's commit id if an earlier "stale" gave it.
-- The reply is an answer if there is nothing to decide, "stale" if the peek must be taken again, or
-- "prepared", the attempt's id and the proposal for `decide`.

local answers = require("runtime.answers")
local budget = require("runtime.budget")
local constants = require("constants")
local entry = require("runtime.entry")
local export = require("state.export")
local half = require("exchange.half")
local receipts = require("state.receipts")
local refusal = require("runtime.refusal")
local request = require("runtime.request")
local store = require("state.store")
local transaction = require("transaction")
local upkeep = require("upkeep")

local function proposal_for(body, from_peek, run, old_revision, after_cut)
  local work, new_stacks, attribute_bytes = budget.used()
  return cmsgpack.pack({
    counterparty = body.counterparty,
    dry_run = body.dry_run,
    -- By the counterparty's own clock, so that it does not matter whether the two shards' clocks agree.
    deadline_ms = from_peek.time_ms + request.settings.exchange_ms,
    commit_id = from_peek.commit_id,
    catalog = from_peek.catalog,
    time_ms = request.now_ms,
    caller = request.caller,
    created = new_stacks,
    cargo = attribute_bytes,
    work = work - from_peek.work, -- The half pays for loading the peeked items again.
    after_cut = after_cut,
    half = run.half,
    origin = run.origin,
    results = run.results,
    old_revision = old_revision,
    revision = run.copy.header.revision,
    delta = run.writes.delta,
  })
end

return entry.wrap(function(keys, body, fingerprint, packed_peek, earlier_commit_id)
  local receipt_key = body.request_id and keys[constants.OWNER_KEYS + 1]
  local replay = receipts.replay(receipt_key, fingerprint)
  if replay then
    return replay
  end

  local actor, from_peek = upkeep.open(body.owner, store.owner_keys(keys, 1)), cmsgpack.unpack(packed_peek)
  refusal.raise_if(from_peek.refusal)
  if from_peek.catalog ~= request.catalog then
    return { "stale", "" }
  end
  budget.resume(from_peek.work, 0, 0)
  local revision = actor and actor.header.revision
  local run, refused = refusal.catch(transaction.run, actor, body, from_peek.peeked)
  if refused and refused.twice and actor.header.commit_id ~= earlier_commit_id then
    -- The actor already has the item, which another request may have moved since the peek. So peek again,
    -- and refuse only if the actor has not changed meanwhile: then both owners really hold it.
    return { "stale", actor.header.commit_id }
  elseif refused then
    return receipts.conclude(body, {}, receipt_key, fingerprint, answers.refusal(refused, revision))
  elseif half.is_empty(run.half) then
    local answer = answers.outcome(run.copy.header.revision, run.results, run.writes.delta)
    return receipts.conclude(body, { run.writes }, receipt_key, fingerprint, answer)
  end

  local proposal = proposal_for(body, from_peek, run, revision, export.after_cut(actor.keys.export))
  if not body.dry_run then
    run.writes.keys = nil
    store.lock(actor.keys, {
      attempt = request.nonce,
      counterparty = body.counterparty,
      request_id = body.request_id,
      order = proposal,
      fingerprint = fingerprint,
      writes = cmsgpack.pack(run.writes),
    })
  end
  return { "prepared", request.nonce, proposal }
end)
