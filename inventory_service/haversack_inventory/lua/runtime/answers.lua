-- Packs a transaction's outcome or refusal, as its receipt stores it. decode/answers.py reads it.

local answers = {}

-- The deltas are packed already, so the list around them is written by hand. It starts with a map of two.
local MSGPACK_OPENING, MSGPACK_NIL = "\147\130", "\192"

function answers.outcome(revision, results, delta, counterparty_delta)
  return MSGPACK_OPENING
    .. cmsgpack.pack("revision", revision, "results", results)
    .. (delta or MSGPACK_NIL)
    .. (counterparty_delta or MSGPACK_NIL)
end

function answers.refusal(refused, revision)
  refused.revision = revision
  return cmsgpack.pack({ refusal = refused })
end

return answers
