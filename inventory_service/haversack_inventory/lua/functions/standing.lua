-- Returns where an owner stands before an import, which `import` compares again. It reads no item.
-- Keys: the owner's. The answer is { moment }, and if the owner exists its commit_id and `imported`.

local entry = require("runtime.entry")
local history = require("state.history")
local store = require("state.store")
local upkeep = require("upkeep")

return entry.wrap(function(keys, body)
  local owner_keys = store.owner_keys(keys, 1)
  local copy = upkeep.open_as_stored(body.owner, owner_keys)
  local header = copy and copy.header or {}
  local standing = { moment = history.moment(owner_keys), commit_id = header.commit_id }
  standing.imported = header.imported
  return { "answered", cmsgpack.pack(standing) }
end)
