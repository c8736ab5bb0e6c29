-- Appends to a bucket's outbox, from which the ledger is written. storage/entries.py reads the entries.
-- An `owner` has its `id`, and its bucket's `outbox` and `flags`.
local outbox = {}

local function append(owner, ...)
  local id = redis.call("XADD", owner.outbox, "*", "e", cmsgpack.pack(owner.id, ...))
  redis.call("ZADD", owner.flags, "LT", id:match("%d+"), owner.outbox:match("{(%d+)}:outbox$"))
end

-- `source` is "closed", "found" or "imported". Numbers are text.
function outbox.roll(owner, source, body, at_us, stacks, answer)
  append(owner, source, body, at_us, stacks, answer or "")
end

function outbox.pity(owner, change, time_ms, before)
  append(owner, "pity", change, string.format("%d", time_ms), before)
end

function outbox.erasure(owner)
  append(owner, "erasure")
end

return outbox
