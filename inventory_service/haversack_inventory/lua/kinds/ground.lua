-- The ground. A spot is { point = { x, y, z, yaw } }. Any number of items may share one, and none is
-- ever chosen for the caller, who alone knows where the walls are.

local call = require("call")

local function nothing() end

local ground = {
  spot_field = "point",
  objection = nothing,
  find = nothing,
  occupy = nothing,
  release = nothing,
  overlaps = nothing,
}

function ground.rank(_, item)
  return item.arrival
end

function ground.reserve(item, terms)
  item.reserved_for = terms.reserved_for
  item.reserved_until_ms = terms.reserved_for and call.after(terms.reserved_ms)
end

function ground.start_drop(container, item, terms)
  ground.reserve(item, terms)
  item.despawns_at_ms = call.after(terms.lifetime_ms or container.spec.drop_lifetime_ms)
  item.unseen = nil
end

function ground.end_drop(item)
  item.reserved_for, item.reserved_until_ms, item.despawns_at_ms = nil, nil, nil
end

return ground
