-- Who may move what between owners. Each function returns an objection, or nil.
-- `terms` is { actor, authority, reach }; the authority is nil, "agreed", "server", or "vendor" in a sale.

local bags = require("rules.bags")
local caps = require("rules.caps")
local ground = require("kinds.ground")
local plain = require("plain")
local refusal = require("runtime.refusal")

local permission = {}

local VERBS = { deposit = "put items in", withdraw = "take items from" }

-- Checks a container's access rule. `direction` is "deposit" or "withdraw".
function permission.access(copy, container, direction, terms)
  if
    direction == "withdraw"
    and copy.header.vendor
    and terms.authority ~= "server"
    and terms.authority ~= "vendor"
  then
    return refusal.new("ACCESS_DENIED", "'%s' is a vendor: its stock must be bought", copy.owner)
  end
  local access = bags.outermost(copy, container).spec[direction] or {}
  local is_member = access.mode == "members" and plain.position_of(access.members, terms.actor)
  if terms.authority or access.mode == "open" or is_member then
    return nil
  end
  return refusal.new(
    "ACCESS_DENIED",
    "'%s' may not %s '%s' of '%s'",
    terms.actor,
    VERBS[direction],
    container.id,
    copy.owner
  )
end

-- Why the item may not leave its owner: it is bound, or has something bound inside, or waits past a limit.
function permission.leaving(copy, item, terms)
  if terms.authority == "server" then
    return nil
  elseif item.bound then
    return refusal.new("ITEM_BOUND", "item '%s' is bound to '%s'", item.id, copy.owner)
  end
  for _, inner in ipairs(bags.inside(copy, item)) do
    if inner.bound then
      return refusal.new("ITEM_BOUND", "bag '%s' holds item '%s', which is bound", item.id, inner.id)
    end
  end
  return caps.waiting(copy, item)
end

local function distance(a, b)
  return math.sqrt((a[1] - b[1]) ^ 2 + (a[2] - b[2]) ^ 2 + (a[3] - b[3]) ^ 2)
end

-- Checks a drop's reservation and distance. What lies in a dropped bag has the bag's.
local function drop_objection(copy, item, terms)
  local container = copy:container(item.container)
  if container.bag then
    return drop_objection(copy, copy:item(container.bag), terms)
  end
  if
    ground.is_reserved(item)
    and not terms.authority
    and not plain.position_of(item.reserved_for, terms.actor)
  then
    return refusal.new("RESERVED", "drop '%s' is reserved for others", item.id)
  end
  local away = terms.reach and item.spot.point and distance(item.spot.point, terms.reach.origin)
  if away and away > terms.reach.distance then
    return refusal.new(
      "OUT_OF_REACH",
      "drop '%s' is %g away, and the reach is %g",
      item.id,
      away,
      terms.reach.distance
    )
  end
  return nil
end

function permission.taking(copy, item, terms)
  return permission.access(copy, copy:container(item.container), "withdraw", terms)
    or drop_objection(copy, item, terms)
    or permission.leaving(copy, item, terms)
end

function permission.terms_of(actor, operation)
  local authority = operation.kind ~= "exchange" and "vendor" or operation.authority
  return { actor = actor, operation = operation.kind, authority = authority, reach = operation.reach }
end

return permission
