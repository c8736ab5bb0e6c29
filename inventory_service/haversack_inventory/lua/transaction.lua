-- Runs a transaction's operations against the actor's working copy. It writes nothing.

local budget = require("runtime.budget")
local event = require("ops.event")
local freeze = require("rules.freeze")
local half = require("exchange.half")
local kinds = require("kinds")
local loads = require("rules.loads")
local once_keys = require("state.once_keys")
local refusal = require("runtime.refusal")
local request = require("runtime.request")
local write_set = require("state.write_set")

local transaction = {}

function transaction.check_revision(copy, expected)
  if expected and expected ~= copy.header.revision then
    refusal.raise(
      "REVISION_MISMATCH",
      "'%s' is at revision %d, not %d",
      copy.owner,
      copy.header.revision,
      expected
    )
  end
end

-- `holder` is the call that holds the transaction's shared once key, if any does.
local function check_conditions(copy, body, holder)
  local header = copy.header
  if body.once_key and once_keys.is_used(copy, body.once_key) then
    refusal.raise("ALREADY_APPLIED", "once key '%s' has been used", body.once_key)
  elseif body.deadline_ms and body.deadline_ms < request.now_ms then
    refusal.raise(
      "TOO_LATE",
      "the transaction's deadline passed %d ms ago",
      request.now_ms - body.deadline_ms
    )
  elseif body.issued_at_ms and body.issued_at_ms < header.created_at_ms then
    refusal.raise("OWNER_RECREATED", "'%s' was created after the transaction was issued", copy.owner)
  elseif holder and holder ~= body.shared_once_key.call_id then
    refusal.raise("ONCE_KEY_TAKEN", "another call has used once key '%s'", body.shared_once_key.key)
  elseif body.claim and body.claim ~= header.claim then
    refusal.raise("STALE_CLAIM", "'%s' is under claim %d, not %d", copy.owner, header.claim or 0, body.claim)
  end
  transaction.check_revision(copy, body.expected_revision)
end

-- Each file in ops/ is a function of the working copy, its inputs, its result to fill in, and the context.
local function run_operation(context, operation, result)
  context.copy.scratch.operation = operation.kind
  require("ops." .. operation.kind)(context.copy, operation, result, context)
  kinds.refresh_active_slots(context.copy)
  loads.end_operation(context.copy)
end

-- `peeked` is the peek, if there is a counterparty. Returns the operations' context, which by then has the
-- actor's `writes`, the operations' `results`, the commit's `origin`, and the counterparty's `half`.
function transaction.run(copy, body, peeked)
  if not copy then
    refusal.raise("OWNER_NOT_FOUND", "there is no owner '%s'", body.owner)
  end
  local shared_key = body.shared_once_key
  local holder = shared_key and once_keys.holder_of(copy, shared_key)
  check_conditions(copy, body, holder)
  budget.begin_side()

  local operations, results = body.operations, {}
  local origin = {
    cause = body.server_act and "CAUSE_SERVER_ACT" or "CAUSE_TRANSACTION",
    request_id = body.request_id,
    note = body.note,
    roll_id = body.roll_id,
    once_key = shared_key and shared_key.key or body.once_key,
  }
  for number = 1, #operations do
    local operation = operations[number]
    operation = operation.kind == "event" and event.translate(copy, operation) or operation
    origin.cause = operation.authority == "server" and "CAUSE_SERVER_ACT" or origin.cause
    operations[number] = operation
  end

  local is_frozen = copy.header.frozen and not body.server_act
  if is_frozen or (peeked and peeked.is_frozen) then
    freeze.check_transaction(copy, body, peeked)
  end

  -- An operation never sees the counterparty itself: it reads the peek and adds to the half.
  local context = {
    copy = copy,
    peeked = peeked,
    half = peeked and half.new(copy.owner, body.server_act),
    number = nil, -- Of the operation in progress, from 1.
    results = results,
    origin = origin,
    writes = nil,
  }
  copy.scratch.results, copy.scratch.counterparty = results, body.counterparty
  for number = 1, #operations do
    context.number, results[number] = number, {}
    copy.scratch.is_frozen = is_frozen and operations[number].authority ~= "server" or nil
    refusal.blaming(number, run_operation, context, operations[number], results[number])
  end

  if copy.once_entries then
    once_keys.store_counters(copy)
  end
  if body.once_key then
    once_keys.use(copy, body.once_key, body.once_key_ms)
  end
  if shared_key and not holder then
    once_keys.use_shared(copy, shared_key)
  end
  context.writes = write_set.of(copy, origin)
  if body.roll_id then
    context.writes.roll = { id = body.roll_id, issued_at_ms = body.issued_at_ms or request.now_ms }
  end
  return context
end

return transaction
