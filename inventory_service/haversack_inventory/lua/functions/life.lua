-- Returns when an owner was created and expires, or for one that has ended, what its history says. It
-- refits nothing, so asking about a dormant owner does not change it.
-- Keys: the owner's. The answer is { created_at_ms, expires_at_ms, ended_at_ms }, or empty.

local entry = require("runtime.entry")
local history = require("state.history")
local store = require("state.store")
local upkeep = require("upkeep")

return entry.wrap(function(keys, body)
  local owner_keys = store.owner_keys(keys, 1)
  local copy = upkeep.open_as_stored(body.owner, owner_keys)
  local life = copy and history.life(copy.header) or history.life_ended_by(store.last_history(owner_keys))
  return { "answered", cmsgpack.pack(life or {}) }
end)
