-- Each file in functions/ returns `entry.wrap` of a function of its keys and its request.
local store = require("store")

local entry = {}

function entry.wrap(work)
  return function(keys, args, slice)
    store.begin(slice or {})
    return work(keys, cmsgpack.unpack(args[1]))
  end
end

return entry
