-- Step 3 of an exchange on a cluster: applies the half at the counterparty, once, or says why not.
-- It never waits, so nothing deadlocks.
-- Keys: the counterparty's, and the attempt's verdict. The request is the proposal that `prepare` gave.
-- The reply is a verdict, the caller's answer, and the id of any export whose cut the exchange comes after:
--
--   agreed     the half is applied
--   refused    the half is refused, and so is the transaction
--   conflict   the counterparty is not as the peek saw it, or the proposal is late; no answer yet

local answers = require("runtime.answers")
local budget = require("runtime.budget")
local constants = require("constants")
local entry = require("runtime.entry")
local export = require("state.export")
local half = require("exchange.half")
local refusal = require("runtime.refusal")
local request = require("runtime.request")
local store = require("state.store")
local upkeep = require("upkeep")

local CONFLICT = { verdict = "conflict", answer = "" }

-- Returns the counterparty's working copy, or nil if it is gone, locked, or needs more upkeep first.
local function open(proposal, keys)
  local opened, outcome = pcall(upkeep.open, proposal.counterparty, keys)
  if not (opened or refusal.is(outcome) or (type(outcome) == "table" and outcome.reply)) then
    error(outcome, 0)
  end
  return opened and outcome or nil
end

-- Returns the verdict, and the counterparty's writes if it agrees.
local function judge(proposal, keys)
  local copy = request.now_ms <= proposal.deadline_ms and open(proposal, keys)
  if not copy then
    return CONFLICT
  end
  local has_changed = copy.header.commit_id ~= proposal.commit_id
  -- Proposals are stored in locks, so their field for attribute bytes keeps its stored name, `cargo`.
  budget.resume(proposal.work, proposal.created, proposal.cargo)
  proposal.origin.time_ms = math.min(proposal.time_ms, request.now_ms) -- Both histories give one time.
  local writes, refused = refusal.catch(half.run, copy, proposal.half, proposal.results, proposal.origin)
  if not refused then
    local answer = answers.outcome(proposal.revision, proposal.results, proposal.delta, writes.delta)
    local after_cut = export.after_cut(keys.export, proposal.after_cut)
    return { verdict = "agreed", answer = answer, after_cut = after_cut }, writes
  elseif has_changed and refused.in_taking then
    return CONFLICT
  end
  return { verdict = "refused", answer = answers.refusal(refused, proposal.old_revision) }
end

return entry.wrap(function(keys, proposal)
  local verdict_key = keys[constants.OWNER_KEYS + 1]
  local decided = store.verdict(verdict_key)
  if not decided then
    local writes
    decided, writes = judge(proposal, store.owner_keys(keys, 1))
    if not proposal.dry_run then
      store.put_verdict(verdict_key, decided, proposal.half.actor, proposal.deadline_ms)
      export.commit({ writes })
    end
  end
  return { decided.verdict, decided.answer, decided.after_cut or "" }
end, request.begin_from_proposal)
