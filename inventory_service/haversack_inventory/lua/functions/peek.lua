-- Step 1 of an exchange on a cluster: reads what the transaction may know of its counterparty.
-- Keys: the counterparty's. It never refuses, because a retry of a finished exchange must still reach
-- its receipt; a refusal travels in the peek, for `prepare` to raise.

local call = require("call")
local entry = require("entry")
local peek = require("exchange.peek")
local refusal = require("refusal")
local store = require("state.store")
local upkeep = require("upkeep")

return entry.wrap(function(keys, request)
  local copy, refused = refusal.catch(upkeep.open, request.counterparty, store.owner_keys(keys, 1))
  local for_prepare = {
    peeked = peek.of(copy, request),
    refusal = refused,
    commit_id = copy and copy.header.commit_id,
    catalog = call.content.version,
    time_ms = call.now_ms,
  }
  for_prepare.work = call.work
  return { "peeked", cmsgpack.pack(for_prepare) }
end)
