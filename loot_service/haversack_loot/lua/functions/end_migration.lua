-- Takes an owner out of the timetable of format 1's once keys, unless an import has just added more.
--
-- keys:    the owner's index, and the bucket's timetable
-- request: owner
local entry = require("entry")
local store = require("store")

return entry.wrap(function(keys, request)
  local index, timetable = unpack(keys)
  if store.expiry_of(index) ~= store.NO_EXPIRY then
    store.cancel_review(timetable, request.owner)
  end
end)
