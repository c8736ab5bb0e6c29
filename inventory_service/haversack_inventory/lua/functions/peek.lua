-- Step 1 of an exchange on a cluster: reads what the transaction may know of its counterparty.
-- Keys: the counterparty's. It never refuses, because a retry of a finished exchange must still reach
-- its receipt; a refusal travels in the peek, for `prepare` to raise.

local budget = require("runtime.budget")
local entry = require("runtime.entry")
local peek = require("exchange.peek")
local refusal = require("runtime.refusal")
local request = require("runtime.request")
local store = require("state.store")
local upkeep = require("upkeep")

return entry.wrap(function(keys, body)
  local copy, refused = refusal.catch(upkeep.open, body.counterparty, store.owner_keys(keys, 1))
  local for_prepare = {
    peeked = peek.of(copy, body),
    refusal = refused,
    commit_id = copy and copy.header.commit_id,
    catalog = request.catalog,
    time_ms = request.now_ms,
  }
  for_prepare.work = budget.used()
  return { "peeked", cmsgpack.pack(for_prepare) }
end)
