-- Answers a request id once, and replays that answer, refusal included, to every repeat.

local budget = require("runtime.budget")
local export = require("state.export")
local refusal = require("runtime.refusal")
local request = require("runtime.request")
local store = require("state.store")

local receipts = {}

-- Returns the stored reply to a repeated request, or nil for a new one. A request older than a receipt lasts
-- is refused, because a missing receipt then proves nothing.
function receipts.replay(key, fingerprint)
  local receipt = key and store.receipt(key)
  if not receipt then
    if key and request.too_late_at_ms and request.now_ms > request.too_late_at_ms then
      refusal.raise("REPEAT_TOO_LATE", "the request was first sent too long ago to tell whether it has run")
    end
    return nil
  elseif receipt:sub(1, #fingerprint) ~= fingerprint then
    refusal.raise("REQUEST_ID_REUSED", "this request id was first used for a different request")
  end
  budget.require_reply_bytes(#receipt)
  return { "replayed", receipt:sub(#fingerprint + 1) }
end

-- Commits the write sets together with the receipt, and returns the reply.
function receipts.commit(write_sets, key, fingerprint, answer)
  export.commit(write_sets, key, fingerprint .. answer)
  return { "answered", answer }
end

-- Like `commit`, for a transaction: a dry run gets its reply and writes nothing.
function receipts.conclude(body, write_sets, key, fingerprint, answer)
  return body.dry_run and { "answered", answer } or receipts.commit(write_sets, key, fingerprint, answer)
end

return receipts
