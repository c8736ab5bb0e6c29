-- `entry.wrap` reads the clock and unpacks the request, and then calls `work` with the keys and the request.
-- Every file in functions/ uses it but get_pity.lua, which needs neither.
local store = require("store")

local entry = {}

function entry.wrap(work)
  return function(keys, args, slice)
    store.begin(slice or {})
    return work(keys, cmsgpack.unpack(args[1]))
  end
end

return entry
