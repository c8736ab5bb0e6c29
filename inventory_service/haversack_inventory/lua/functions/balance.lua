-- Writes a history entry that lists all that an owner holds, and its life. The ledger makes up any difference
-- from its own count. An owner whose lifetime is over is ended first.
-- Keys: the owner's.

local entry = require("runtime.entry")
local history = require("state.history")
local request = require("runtime.request")
local store = require("state.store")
local upkeep = require("upkeep")

return entry.wrap(function(keys, body)
  local owner_keys = store.owner_keys(keys, 1)
  local copy = upkeep.open_as_stored(body.owner, owner_keys)
  local origin, writes = { operation = "balance", is_upkeep = true }, { keys = owner_keys }
  if copy then
    local held = history.note_all({}, "held", store.all_records(owner_keys))
    writes.history = history.entry(origin, nil, held, history.life(copy.header))
    writes.lifetime = { expires_at_ms = copy.header.expires_at_ms } -- Its records may have had an expiry.
  else
    local last = history.last_heading(owner_keys) -- functions/life.lua must still find the ending last.
    if last.erases then
      return entry.DONE
    end
    origin.ends, origin.time_ms = last.ends, last.ends and last.time_ms
    writes.history = history.entry(origin)
  end
  store.commit({ writes }, request)
  return entry.DONE
end)
