-- Appends to a bucket's outbox, from which the ledger is written. storage/entries.py reads the entries.
-- `place` has the `owner`'s id and the bucket's `outbox` and `flags`.
local outbox = {}

local function append(place, ...)
  local id = redis.call("XADD", place.outbox, "*", "e", cmsgpack.pack(place.owner, ...))
  redis.call("ZADD", place.flags, "LT", id:match("%d+"), place.outbox:match("{(%d+)}:outbox$"))
end

-- `closed` has the roll's body, at_us, stacks and expires_at; and may have an answer, with its
-- answer_expires_at, and pity_steps. Numbers are text.
function outbox.roll(place, source, closed)
  append(
    place,
    source,
    closed.body,
    closed.answer or "",
    closed.pity_steps or "",
    closed.at_us,
    closed.stacks,
    closed.expires_at,
    closed.answer_expires_at or "0"
  )
end

function outbox.pity(place, change, time_ms, before)
  append(place, "pity", change, string.format("%d", time_ms), before)
end

function outbox.erasure(place)
  append(place, "erasure")
end

return outbox
