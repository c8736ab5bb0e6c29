-- Step 3 of an exchange on a cluster: applies the half at the counterparty, once, or says why not.
-- It never waits, so nothing deadlocks.
-- Keys: the counterparty's, and the attempt's verdict. The request is the order that `prepare` gave.
-- The reply is a verdict and the caller's answer:
--
--   agreed     the half is applied
--   refused    the half is refused, and so is the transaction
--   conflict   the counterparty is not as the peek saw it, or the order is late; no answer yet

local answers = require("runtime.answers")
local budget = require("runtime.budget")
local constants = require("constants")
local entry = require("runtime.entry")
local half = require("exchange.half")
local refusal = require("runtime.refusal")
local request = require("runtime.request")
local store = require("state.store")
local upkeep = require("upkeep")

local CONFLICT = { verdict = "conflict", answer = "" }

-- Nil if it is gone, locked, or in need of more than this call can do.
local function open(order, keys)
  local opened, copy = pcall(upkeep.open, order.counterparty, keys)
  if not opened and not (type(copy) == "table" and (copy.reply or copy.reason)) then
    error(copy, 0)
  end
  return opened and copy or nil
end

-- Returns the verdict, and the counterparty's writes if it agrees.
local function judge(order, keys)
  local copy = request.now_ms <= order.deadline_ms and open(order, keys)
  if not copy then
    return CONFLICT
  end
  local has_changed = copy.header.commit_id ~= order.commit_id
  -- Proposals are stored in locks, so their field for attribute bytes keeps its stored name, `cargo`.
  budget.resume(order.work, order.created, order.cargo)
  order.origin.time_ms = math.min(order.time_ms, request.now_ms) -- Both histories give one time.
  local writes, refused = refusal.catch(half.run, copy, order.half, order.results, order.origin)
  if not refused then
    local answer = answers.outcome(order.revision, order.results, order.delta, writes.delta)
    return { verdict = "agreed", answer = answer }, writes
  elseif has_changed and refused.in_taking then
    return CONFLICT
  end
  return { verdict = "refused", answer = answers.refusal(refused, order.old_revision) }
end

return entry.wrap(function(keys, order)
  local verdict_key = keys[constants.OWNER_KEYS + 1]
  local decided = store.verdict(verdict_key)
  if not decided then
    local writes
    decided, writes = judge(order, store.owner_keys(keys, 1))
    if not order.dry_run then
      store.put_verdict(verdict_key, decided, order.half.actor, order.deadline_ms)
      store.commit({ writes }, request.settings)
    end
  end
  return { decided.verdict, decided.answer }
end, request.begin_from_proposal)
