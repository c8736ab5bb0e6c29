-- Unpacks bytes that many calls meet, such as an item's rules, only once. Module state outlives a call,
-- so the tables that this returns must never be changed.

local MOST_BYTES = 256 * 1024

local shared = {}

local tables, bytes_held = {}, 0

function shared.unpack(packed)
  local found = tables[packed]
  if not found then
    if bytes_held > MOST_BYTES then
      tables, bytes_held = {}, 0
    end
    found = cmsgpack.unpack(packed)
    tables[packed], bytes_held = found, bytes_held + #packed
  end
  return found
end

return shared
