-- Gives a roll that was in doubt another status. Pity has moved already. Only the first call counts, except
-- that a delivery overrules a dismissal which raced it.
--
-- keys:    a roll's, and those that closing.lua names
-- request: id, owner, closed with its at_us, stay_ms, keep_ms, is_delivered
-- returns: nil; or if it was settled already, the roll as stored
local closing = require("closing")
local entry = require("entry")
local store = require("store")

return entry.wrap(function(keys, request)
  local roll, closed = store.roll(keys, request.id, request.owner), request.closed

  local stored = store.read(roll) -- One that is no longer recent is only in the ledger.
  if not store.end_doubt(roll) and stored and not request.is_delivered then
    return stored
  end
  closed.delivery, closed.expires_at_ms = "", store.now_ms() + request.keep_ms
  store.record(roll, closed, tonumber(closed.at_us))
  closing.close(roll, closing.owner(keys, request.owner), closed, request.stay_ms, "closed")
  return nil
end)
