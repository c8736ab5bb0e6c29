-- Lifts one stack out of its container, and puts it down again. Every move is made of these two,
-- so occupancy, loads and drop terms are kept in step here and nowhere else.

local bags = require("rules.bags")
local caps = require("rules.caps")
local containers = require("rules.containers")
local freeze = require("rules.freeze")
local ground = require("kinds.ground")
local history = require("state.history")
local items = require("rules.items")
local kinds = require("kinds")
local loads = require("rules.loads")
local refusal = require("runtime.refusal")
local tags = require("rules.tags")

local placement = {}

-- Like `lift`, for an item whose container's occupancy has been cleared.
function placement.lift_unseated(copy, item)
  local container = copy:find_container(item.container)
  if container then
    loads.note(copy, container, item, item.count, -1)
  end
  item.lifted_from, item.container, item.active = item.container, nil, nil
  copy:touch_item(item)
end

-- Takes an item out of its container, and returns the container. The item keeps its spot, for its rotation.
function placement.lift(copy, item)
  local container = copy:container(item.container)
  kinds.of(container).release(copy, container, item)
  placement.lift_unseated(copy, item)
  return container
end

-- Puts a lifted item at a spot, without any check. `terms` are for an item that becomes a drop.
function placement.put(copy, item, container, spot, terms)
  local kind = kinds.of(container)
  item.container, item.spot = container.id, spot
  if item.lifted_from ~= container.id then
    freeze.check_landing(copy, container)
    copy:note_entry(item)
    if kind.holds_drops then
      ground.start_drop(container, item, terms or {})
    end
  end
  if
    not kind.holds_drops and not (container.id == containers.OVERFLOW and item.lifted_from == container.id)
  then
    ground.end_drop(item)
  end
  local is_arriving = not item.lifted_from
  item.lifted_from = nil
  kind.occupy(copy, container, item)
  loads.note(copy, container, item, item.count, 1)
  if kind.holds_worn_items then
    items.bind_on_equip(copy, item, is_arriving)
  end
  copy:touch_item(item)
end

-- Puts a lifted stack in overflow, where a drop still despawns at its time.
function placement.overflow(copy, item, despawns_at_ms)
  placement.put(copy, item, copy:container(containers.OVERFLOW), {})
  item.despawns_at_ms = despawns_at_ms
end

-- Grows or shrinks a stack where it lies.
local function change_count(copy, item, change)
  loads.note(copy, copy:container(item.container), item, math.abs(change), change < 0 and -1 or 1)
  item.count = item.count + change
  copy:touch_item(item)
end

-- Takes `count` off a stack, and puts them down as a new one, which it returns. It raises any objection.
function placement.split(copy, item, count, container, spot)
  change_count(copy, item, -count)
  local part = items.create(copy, item, count)
  part.split_from = item.container
  placement.place(copy, part, container, spot)
  part.split_from = nil
  if part.container == item.container then
    ground.copy_terms(item, part)
  end
  history.note(copy, "split", part, part.count, item.id)
  return part
end

-- Takes `count` of a stack out of the owner, or the whole stack with all that is inside it.
-- `fate` is what the history says: "destroyed", "given", or "merged" into the stack `related`.
function placement.take_away(copy, item, count, fate, related)
  history.note(copy, fate, item, count, related and related.id)
  if count < item.count then
    change_count(copy, item, -count)
  else
    for _, inner in ipairs(bags.inside(copy, item)) do
      history.note(copy, fate, inner, inner.count)
    end
    placement.lift(copy, item)
    bags.delete(copy, item)
  end
end

-- Tops `target` up with `count` from `source`. Shrinking the source is left to the caller.
function placement.pour(copy, source, target, count)
  freeze.check_landing(copy, copy:container(target.container))
  change_count(copy, target, count)
  target.unseen = target.unseen or source.unseen
  target.expires_at_ms = target.expires_at_ms and math.min(target.expires_at_ms, source.expires_at_ms)
end

-- Moves `count` from one stack of the owner into another, which must have room for them. It raises any objection.
function placement.merge(copy, source, target, count, result)
  local container = copy:container(target.container)
  refusal.raise_if(source.container ~= container.id and placement.unwelcome(copy, source, container))
  if count < source.count then
    items.report(result, "left_over", source, source.count - count)
  end
  placement.take_away(copy, source, count, "merged", target)
  refusal.raise_if(select(2, placement.room(copy, container, source, count, target.spot, target)))
  placement.pour(copy, source, target, count)
  items.report(result, "landed", target, count)
end

-- Returns how many of `count` every limit lets lie at a spot, and the objection to more. `stack` is one there
-- that they join.
function placement.room(copy, container, item, count, spot, stack)
  local allowed, too_many = caps.allowed(copy, container, item, count, spot, stack)
  local bearable, too_heavy = loads.bearable(copy, container, item, allowed)
  return bearable, too_heavy or too_many
end

local function lies_within(copy, container, outer)
  return container and (container == outer or lies_within(copy, bags.parent(copy, container), outer))
end

-- Why this container or one around it rejects the item or something inside it, or nil. Overflow rejects all,
-- or a bag in it would be storage past every limit. One that the item is only moving about in has no say.
local function rejected_around(copy, item, container)
  repeat
    local rejects = container.spec.rejects
    local is_overflow = container.id == containers.OVERFLOW
    if (rejects or is_overflow) and not lies_within(copy, bags.origin_of(copy, item), container) then
      if is_overflow then
        return refusal.new("NOT_ACCEPTED", "a bag in overflow takes nothing more")
      end
      for _, each in ipairs(bags.inside(copy, item, { item })) do
        if tags.has_any(copy:rules(each.definition).tags, rejects) then
          return refusal.new("NOT_ACCEPTED", "'%s' does not take '%s'", container.id, each.definition)
        end
      end
    end
    container = bags.parent(copy, container)
  until not container
  return nil
end

-- Why the container takes no such item, wherever it were put, or nil.
function placement.unwelcome(copy, item, container)
  if container.id == containers.OVERFLOW then
    return refusal.new("NOT_ACCEPTED", "overflow takes only what the overflow policy sends there")
  elseif not tags.accepted(copy:rules(item.definition).tags, container.spec) then
    return refusal.new("NOT_ACCEPTED", "'%s' does not take '%s'", container.id, item.definition)
  end
  local has_more_to_check = container.bag or item.contents
  return has_more_to_check
    and (rejected_around(copy, item, container) or bags.objection(copy, item, container))
end

function placement.wrong_kind_of_spot(container, spot)
  local field = kinds.of(container).spot_field
  if field and spot[field] == nil or not field and next(spot) ~= nil then
    return refusal.new(
      "INVALID_POSITION",
      "'%s' is of kind %s, which has no such position",
      container.id,
      container.spec.kind
    )
  end
  return nil
end

-- Checks the given spot, or without one finds the first that is free. Returns it, or nil and why not.
function placement.spot_for(copy, item, container, spot)
  local kind = kinds.of(container)
  if spot then
    local objection = placement.wrong_kind_of_spot(container, spot)
      or kind.objection(copy, container, item, spot)
    return not objection and spot or nil, objection
  end
  local found, unsuited = kind.find(copy, container, item)
  if found or unsuited then
    return found, unsuited
  elseif kind.holds_drops then
    return nil,
      refusal.new("INVALID_POSITION", "'%s' is ground, so an item needs a point on it", container.id)
  end
  return nil, refusal.new("NO_ROOM", "no room for '%s' in '%s'", item.definition, container.id)
end

-- Puts a lifted stack down whole, without merging. Returns nil, or the objection and changes nothing.
function placement.try(copy, item, container, wanted_spot)
  local objection = placement.unwelcome(copy, item, container)
  local spot
  if not objection then
    spot, objection = placement.spot_for(copy, item, container, wanted_spot)
  end
  objection = objection or select(2, placement.room(copy, container, item, item.count, spot))
  if not objection then
    placement.put(copy, item, container, spot)
  end
  return objection
end

-- Like `try`, but raises the objection.
function placement.place(copy, item, container, spot)
  refusal.raise_if(placement.try(copy, item, container, spot))
end

-- Returns another item's spot as a spot for this one, which keeps its own rotation.
function placement.anchor_for(item, spot)
  return spot.x and { x = spot.x, y = spot.y, rotation = item.spot.rotation or 0 } or spot
end

-- Enters an item in its container's cleared occupancy if it may stay where it lies. Returns whether it may.
function placement.reseat(copy, item)
  local container = copy:find_container(item.container)
  local stays = container
    and tags.accepted(copy:rules(item.definition).tags, container.spec)
    and placement.spot_for(copy, item, container, item.spot)
  if stays then
    kinds.of(container).occupy(copy, container, item)
  end
  return stays
end

return placement
