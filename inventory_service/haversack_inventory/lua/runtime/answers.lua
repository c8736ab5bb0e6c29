-- Packs a transaction's outcome or refusal, as its receipt stores it. decode/answers.py reads it.

local answers = {}

-- The deltas are packed already, so the list around them is written by hand.
local MSGPACK_LIST_OF_THREE, MSGPACK_NIL = "\147", "\192"

function answers.outcome(revision, results, delta, counterparty_delta)
  return MSGPACK_LIST_OF_THREE
    .. cmsgpack.pack({ revision = revision, results = results })
    .. (delta or MSGPACK_NIL)
    .. (counterparty_delta or MSGPACK_NIL)
end

function answers.refusal(refused, revision)
  refused.revision = revision
  return cmsgpack.pack({ refusal = refused })
end

return answers
