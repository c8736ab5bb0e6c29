-- The ground. A spot is { point = { x, y, z, yaw } }. Any number of items may share one, and none is
-- ever chosen for the caller, who alone knows where the walls are.

local budget = require("runtime.budget")
local plain = require("plain")
local request = require("runtime.request")

local function nothing() end

local ground = {
  spot_field = "point",
  holds_drops = true,
  keeps_stacks_apart = true,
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
  item.reserved_until_ms = terms.reserved_for and request.after(terms.reserved_ms)
end

function ground.is_reserved(item)
  return item.reserved_for ~= nil and (item.reserved_until_ms or math.huge) > request.now_ms
end

local function names_all(owners, others)
  return #plain.filter(others, function(other)
    return plain.position_of(owners, other)
  end) == #others
end

-- Whether both are free for all, or both are kept for the same owners until the same time.
function ground.same_reservation(a, b)
  if not (ground.is_reserved(a) and ground.is_reserved(b)) then
    return ground.is_reserved(a) == ground.is_reserved(b)
  end
  budget.spend(#a.reserved_for * #b.reserved_for / 8)
  return a.reserved_until_ms == b.reserved_until_ms
    and names_all(a.reserved_for, b.reserved_for)
    and names_all(b.reserved_for, a.reserved_for)
end

function ground.despawn_time(container, terms)
  return request.after(terms and terms.lifetime_ms or container.spec.drop_lifetime_ms)
end

function ground.start_drop(container, item, terms)
  ground.reserve(item, terms)
  item.despawns_at_ms = ground.despawn_time(container, terms)
  item.unseen = nil
end

function ground.copy_terms(from, to)
  to.reserved_for, to.reserved_until_ms = from.reserved_for, from.reserved_until_ms
  to.despawns_at_ms = from.despawns_at_ms
end

-- Whether the item is a drop that lies in overflow, because no ground took it. It still despawns there.
function ground.is_stranded(item)
  return item.despawns_at_ms ~= nil and not item.spot.point
end

function ground.end_drop(item)
  item.reserved_for, item.reserved_until_ms, item.despawns_at_ms = nil, nil, nil
end

return ground
