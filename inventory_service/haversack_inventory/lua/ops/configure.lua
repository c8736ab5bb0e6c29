-- configure: changes one owner apart from its template.
-- Inputs:  one of add_container, remove_container, resize, access, lifetime_ms, freeze, unfreeze
-- Refuses: CONTAINER_EXISTS, NOT_EMPTY, WRONG_CONTAINER_KIND, LIMIT_EXCEEDED; NO_ROOM if a smaller
--          container cannot hold its items
-- Effect:  as named. A container that it has touched ignores later changes to the template.

local budget = require("runtime.budget")
local constants = require("constants")
local containers = require("rules.containers")
local history = require("state.history")
local items = require("rules.items")
local kinds = require("kinds")
local placement = require("rules.placement")
local plain = require("plain")
local refusal = require("runtime.refusal")
local request = require("runtime.request")

local function add_container(copy, new)
  local order = plain.copy(copy.header.containers)
  if copy:find_container(new.id) then
    refusal.raise("CONTAINER_EXISTS", "'%s' has a container '%s'", copy.owner, new.id)
  elseif #order >= constants.CONTAINERS_IN_OWNER then
    refusal.raise("LIMIT_EXCEEDED", "an owner has at most %d containers", constants.CONTAINERS_IN_OWNER)
  end
  table.insert(order, #order, new.id) -- Overflow stays last.
  copy:set_info("containers", order)
  copy:touch_container({ id = new.id, spec = new.spec, configured = true, removable = true })
end

local function remove_container(copy, id)
  if not copy:container(id).removable then
    refusal.raise("WRONG_CONTAINER_KIND", "'%s' was not made by add_container", id)
  elseif #copy:items_in(id) > 0 then
    refusal.raise("NOT_EMPTY", "'%s' still holds items", id)
  end
  local others = plain.filter(copy.header.containers, function(other)
    return other ~= id
  end)
  copy:set_info("containers", others)
  copy:delete_container(id)
end

local function reconfigured(copy, id)
  local container = copy:container(id)
  if id == containers.OVERFLOW then
    refusal.raise("WRONG_CONTAINER_KIND", "overflow cannot be configured")
  end
  container.spec, container.configured = plain.copy(container.spec), true -- Specs are shared.
  copy:touch_container(container)
  return container
end

local function seat_again(copy, container, in_order, policy, result)
  kinds.clear(copy, container)
  kinds.schedule_refresh(copy, container)
  local outside = plain.filter(in_order, function(item)
    return not placement.reseat(copy, item)
  end)
  for _, item in ipairs(outside) do
    placement.lift_unseated(copy, item)
    local objection = placement.try(copy, item, container)
    if objection then
      refusal.raise_if(policy ~= "overflow" and objection)
      placement.overflow(copy, item)
    end
    items.report(result, "landed", item)
  end
end

local function resize(copy, change, result)
  local container = reconfigured(copy, change.container)
  local spec = container.spec
  spec.max_thousandths = change.max_thousandths or spec.max_thousandths
  if not (change.width or change.height or change.capacity) then
    return
  end
  local in_order = kinds.in_order(container, copy:items_in(container.id))
  if change.width or change.height then
    kinds.require(container, "grid")
    spec.width, spec.height = change.width or spec.width, change.height or spec.height
  end
  if change.capacity then
    kinds.require(container, "hotbar", "list")
    local most_slots = kinds.of(container).most_slots
    if most_slots and change.capacity > most_slots then
      refusal.raise("LIMIT_EXCEEDED", "a %s has 1 to %d slots", spec.kind, most_slots)
    end
    spec.capacity = change.capacity
  end
  seat_again(copy, container, in_order, change.policy, result)
end

local function changed_access(access, change)
  local members, left_out = {}, {}
  for _, member in ipairs(change.remove_members) do
    left_out[member] = true
  end
  for _, list in ipairs({ access.members or {}, change.add_members }) do
    budget.spend(#list)
    for _, member in ipairs(list) do
      if not left_out[member] then
        members[#members + 1], left_out[member] = member, true
      end
    end
  end
  if #members > constants.MEMBERS then
    refusal.raise("LIMIT_EXCEEDED", "a container lists at most %d members", constants.MEMBERS)
  end
  return { mode = change.mode or access.mode or "private", members = plain.unless_empty(members) }
end

local function set_access(copy, change)
  local container = reconfigured(copy, change.container)
  if container.bag then
    refusal.raise("WRONG_CONTAINER_KIND", "a bag follows the access of the container that it lies in")
  end
  for _, direction in ipairs({ "deposit", "withdraw" }) do
    if change[direction] then
      container.spec[direction] = changed_access(container.spec[direction] or {}, change[direction])
    end
  end
end

return function(copy, op, result)
  if op.add_container then
    add_container(copy, op.add_container)
  elseif op.remove_container then
    remove_container(copy, op.remove_container)
  elseif op.resize then
    local before = copy:container(op.resize.container).spec
    resize(copy, op.resize, result)
    history.note_resizing(copy, before, copy:container(op.resize.container))
  elseif op.access then
    set_access(copy, op.access)
  elseif op.freeze then
    copy:set_info("frozen", { reason = op.freeze, at_ms = request.now_ms, caller = request.caller })
    history.note_of_owner(copy, "frozen", op.freeze)
  elseif op.unfreeze then
    if copy.header.frozen then
      copy:set_info("frozen", nil)
      history.note_of_owner(copy, "unfrozen")
    end
  else
    copy:set_info("expires_at_ms", request.after(op.lifetime_ms))
  end
end
