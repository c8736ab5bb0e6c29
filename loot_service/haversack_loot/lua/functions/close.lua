-- Gives a pending roll its final status, and moves the player's pity with it. Only the first call counts.
--
-- keys:    a roll's, and those that closing.lua names
-- request: id, owner, closed, stay_ms; `keep_ms` and `answer_ms`, how long it and its answer are recent;
--          pity_after
-- returns: nil; or if it was closed already, the roll as stored
local closing = require("closing")
local entry = require("entry")
local store = require("store")

return entry.wrap(function(keys, request)
  local roll, owner = store.roll(keys, request.id, request.owner), closing.owner(keys, request.owner)
  local closed, now_ms = request.closed, store.now_ms()

  closed.at_us = store.pending_since(roll)
  if not closed.at_us then
    return store.read(roll)
  end
  closed.expires_at_ms, closed.answer_until_ms = now_ms + request.keep_ms, now_ms + request.answer_ms
  store.set_counters(owner, request.pity_after)
  closing.close(roll, owner, closed, request.stay_ms, "closed")
  return nil
end)
