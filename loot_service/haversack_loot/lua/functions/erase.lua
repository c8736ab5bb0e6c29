-- Removes a batch of an owner's data, and its pity with the last.
--
-- keys:    as archive.lua says
-- request: owner, batch
-- returns: "erased", "absent", or "more" when it only removed the batch
local archive = require("archive")
local entry = require("entry")

return entry.wrap(function(keys, request)
  local owner, batch = archive.owner(keys, request.owner), request.batch

  if not archive.exists(owner) then
    return "absent"
  end
  local is_last = archive.is_all(owner, batch)
  archive.remove(owner, batch)
  if not is_last then
    return "more"
  end
  archive.remove_rest(owner)
  return "erased"
end)
