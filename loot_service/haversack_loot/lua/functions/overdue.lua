-- Hands out the rolls that have been pending for too long, or the owners that are due in a timetable.
--
-- keys:    a bucket's pending rolls, or one of its timetables
-- request: `age_ms`, how long is too long, and the `most` to return
-- returns: "id:owner" for each roll, or the owners
local entry = require("entry")
local store = require("store")

return entry.wrap(function(keys, request)
  return store.take_overdue(keys[1], request.age_ms, request.most)
end)
