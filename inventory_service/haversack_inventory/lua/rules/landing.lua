-- Lands items at a Destination: into every matching stack, then on free places, container by
-- container. What is left follows the destination's policy.

local bags = require("rules.bags")
local budget = require("runtime.budget")
local containers = require("rules.containers")
local freeze = require("rules.freeze")
local ground = require("kinds.ground")
local history = require("state.history")
local items = require("rules.items")
local kinds = require("kinds")
local placement = require("rules.placement")
local plain = require("plain")
local records = require("state.records")
local refusal = require("runtime.refusal")

local landing = {}

-- One landing in progress: `left` of `item` have still to land.
local Landing = {}
Landing.__index = Landing

function Landing:stacks_to_join(container, spot)
  local copy, item, stacks = self.copy, self.item, {}
  for _, stack in ipairs(copy:items_in(container.id, item.definition)) do
    budget.spend_searching(1)
    if
      items.room_in(copy, stack) > 0
      and items.stack_together(copy, item, stack)
      and (not spot or kinds.of(container).overlaps(copy, item, spot, stack))
    then
      stacks[#stacks + 1] = stack
    end
  end
  return stacks
end

function Landing:top_up_stacks(container, spot)
  local copy, item, kind = self.copy, self.item, kinds.of(container)
  if kind.keeps_stacks_apart or copy:rules(item.definition).max_stack == 1 then
    return
  end
  for _, stack in ipairs(kinds.in_order(container, self:stacks_to_join(container, spot))) do
    local wanted = math.min(self.left, items.room_in(copy, stack))
    local count = wanted > 0 and placement.room(copy, container, item, wanted, stack.spot, stack) or 0
    if count > 0 then
      placement.pour(copy, item, stack, count)
      self:landed(stack, count, true)
    end
  end
end

-- Puts what is left on a container's free places. Returns why it took no more, or nil if all have landed. New
-- items are cut into stacks; one that exists is not, even if it is above a lowered limit.
function Landing:fill_free_places(container, wanted_spot)
  local copy, item, at_a_limit = self.copy, self.item, nil
  while self.left > 0 do
    local spot, objection = placement.spot_for(copy, item, container, wanted_spot)
    if not spot then
      return at_a_limit or objection
    end
    local wanted = item.id and self.left or math.min(self.left, copy:rules(item.definition).max_stack)
    local count
    count, at_a_limit = placement.room(copy, container, item, wanted, spot)
    if count == 0 then
      return at_a_limit
    end
    -- The last of a stack that moves whole keeps its id.
    local stack = item.id and count == item.count and item or items.create(copy, item, count)
    placement.put(copy, stack, container, spot, self.terms)
    stack.despawns_at_ms = self.stranded_until_ms or stack.despawns_at_ms
    if stack ~= item then
      budget.spend_attribute_bytes(records.attribute_bytes_of(stack))
    end
    self:landed(stack, count)
  end
  return nil
end

function Landing:note_in_history(stack, count, was_poured)
  local copy, item = self.copy, self.item
  if self.is_unrecorded then
    return
  elseif not item.id then
    history.note(copy, "created", stack, count)
  elseif self.is_received then
    history.note(copy, "received", stack, count, stack ~= item and item.id)
  elseif was_poured then
    history.note(copy, "merged", item, count, stack.id)
  elseif stack ~= item then
    history.note(copy, "split", stack, count, item.id)
  end
end

function Landing:landed(stack, count, was_poured)
  self:note_in_history(stack, count, was_poured)
  self.left = self.left - count
  if stack ~= self.item then
    self.item.count = self.item.count - count
  end
  items.report(self.result, self.list, stack, count)
end

function Landing:may_search()
  return self.left > 0 and not budget.has_searched_enough()
end

-- Tops up stacks in the targets, and then fills their free places. Returns each one's objection, or false.
function Landing:try(targets, spot)
  local objections = { false }
  for position = 1, #targets do
    objections[position] = placement.unwelcome(self.copy, self.item, targets[position]) or false
    if not objections[position] and self:may_search() then
      self:top_up_stacks(targets[position], spot)
    end
  end
  for position = 1, #targets do
    if not objections[position] and self:may_search() then
      objections[position] = self:fill_free_places(targets[position], spot) or false
    end
  end
  return objections
end

-- Refuses what is left, with the first objection that is not about tags.
function Landing:refuse(objections)
  for _, objection in ipairs(objections) do
    refusal.raise_if(objection and objection.reason ~= "NOT_ACCEPTED" and objection)
  end
  refusal.raise_if(objections[1])
  refusal.raise("NO_ROOM", "'%s' has no container to put '%s' in", self.copy.owner, self.item.definition)
end

-- Lands what is left in overflow. What was meant for the ground keeps its despawn time, so joins no stack.
function Landing:overflow(meant_for)
  local overflow = self.copy:container(containers.OVERFLOW)
  local is_drop = meant_for and kinds.of(meant_for).holds_drops
  if is_drop then
    freeze.check_landing(self.copy, meant_for)
  end
  self.stranded_until_ms = is_drop and ground.despawn_time(meant_for, self.terms) or nil
  if not self.stranded_until_ms and self:may_search() then
    self:top_up_stacks(overflow)
  end
  self:fill_free_places(overflow)
end

function landing.targets(copy, to)
  if to.at then
    return { copy:container(to.at.container) }
  end
  return to.containers and containers.named(copy, to.containers) or containers.for_landing(copy)
end

-- Refuses a position that does not exist, under any policy, because that is the caller's mistake.
local function check_spot(copy, item, container, spot)
  local _, objection = placement.spot_for(copy, item, container, spot)
  refusal.raise_if(objection and objection.reason == "INVALID_POSITION" and objection)
end

-- Lands `count` of an item that is lifted, or only described, and takes them off `item.count` unless
-- the item itself lands. Returns how many did not land. For an item from another owner,
-- `received_as` names the list of the result that reports it. `is_unrecorded` is for new items whose caller
-- tells the history of them.
function landing.land(copy, item, count, to, result, received_as, is_unrecorded)
  local self = setmetatable({
    copy = copy,
    item = item,
    left = count,
    terms = to.drop,
    result = result,
    list = received_as or "landed",
    is_received = received_as ~= nil,
    is_unrecorded = is_unrecorded,
  }, Landing)
  local may_overflow = to.policy == "overflow"
  local had_to_finish = budget.begin_landing(may_overflow, not item.id)

  local targets, spot = landing.targets(copy, to), to.at and to.at.spot
  if spot then
    check_spot(copy, item, targets[1], spot)
  end
  if to.only_matching then
    targets = plain.filter(targets, function(container)
      return #copy:items_in(container.id, item.definition) > 0
    end)
  end
  local objections = self:try(targets, spot)
  if self.left > 0 and may_overflow then
    self:overflow(spot and targets[1])
  elseif self.left > 0 and to.policy ~= "partial" then
    self:refuse(objections)
  end
  budget.end_landing(had_to_finish)
  return self.left
end

-- Lands `count` of a lifted stack of this owner. Whatever stays goes back to where it was lifted from.
function landing.move(copy, item, count, to, result)
  local left = landing.land(copy, item, count, to, result)
  if item.count == 0 then
    bags.delete(copy, item)
  elseif not item.container then
    placement.put(copy, item, copy:container(item.lifted_from), item.spot)
  end
  if left > 0 then
    items.report(result, "left_over", item, left)
  end
end

return landing
