-- Returns when an owner was created and expires, or for one that has ended, what its history in Redis says.
-- It refits nothing, so asking about a dormant owner does not change it.
-- Keys: the owner's. The answer is as `history.life` gives it with any `ended_at_ms`, or { erased }, or empty.

local entry = require("runtime.entry")
local history = require("state.history")
local store = require("state.store")
local upkeep = require("upkeep")

local function ended_life(owner_keys)
  local heading = history.last_heading(owner_keys)
  if not heading.ends then
    return { erased = heading.erases }
  end
  local life = history.life(heading.ends)
  life.ended_at_ms = heading.time_ms
  return life
end

return entry.wrap(function(keys, body)
  local owner_keys = store.owner_keys(keys, 1)
  local copy = upkeep.open_as_stored(body.owner, owner_keys)
  return { "answered", cmsgpack.pack(copy and history.life(copy.header) or ended_life(owner_keys)) }
end)
