-- Stores a roll's final status. With a ledger the roll also goes to the outbox, and soon leaves Redis.
local outbox = require("outbox")
local store = require("store")

local closing = {}

-- Names the keys that follow a roll's own.
function closing.owner(keys, id)
  return {
    id = id,
    index = keys[9],
    pity_reviews = keys[10],
    outbox = keys[11],
    flags = keys[12],
    pity = keys[4],
  }
end

-- `closed` is what `closing_of` in storage/pending.py makes, with `at_us`; `expires_at_ms`, until when the
-- roll is recent; and `answer_until_ms`. `stay_ms` is nil if there is no ledger.
function closing.close(roll, owner, closed, stay_ms, source)
  local now_ms, expires_at_ms = store.now_ms(), closed.expires_at_ms
  if stay_ms then
    local answer = closed.has_once_key and closed.answer
    outbox.roll(owner, source, closed.body, closed.at_us, closed.stacks, answer)
    if not closed.is_voided then
      store.list_recent_rolls(owner.index, expires_at_ms)
    end
    if not closed.in_doubt then
      expires_at_ms = math.min(expires_at_ms, now_ms + stay_ms)
    end
  end
  local answer_ms = closed.answer and math.min(closed.answer_until_ms, expires_at_ms) - now_ms
  if answer_ms and answer_ms > 0 then
    store.put(roll.answer, closed.answer, answer_ms)
  end
  store.close(roll, closed.at_us, closed.body, expires_at_ms, closed.in_doubt)
  store.end_pending(roll)
end

return closing
