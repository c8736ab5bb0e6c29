-- Resolves an ItemRef inside one owner, and checks what the caller expects of the item.

local containers = require("rules.containers")
local kinds = require("kinds")
local placement = require("rules.placement")
local plain = require("plain")
local refusal = require("runtime.refusal")

local refs = {}

local function id_of(copy, ref)
  if ref.id then
    return ref.id
  elseif ref.made_by then
    local landed = copy.scratch.results[ref.made_by + 1].landed
    return landed and landed[#landed].item_id, ("item made by operation %d"):format(ref.made_by)
  elseif ref.in_slot then
    local container = kinds.require(copy:container(ref.in_slot.container), "equipment", "hotbar")
    refusal.raise_if(placement.wrong_kind_of_spot(container, ref.in_slot.spot))
    return kinds.of(container).id_at(copy, container, ref.in_slot.spot),
      ("item in that slot of '%s'"):format(container.id)
  end
  local hotbar = containers.of_kind(copy, ref.hotbar, "hotbar")
  local id = hotbar.active and kinds.of(hotbar).id_at(copy, hotbar, { index = hotbar.active })
  return id, ("active item in '%s'"):format(hotbar.id)
end

local function check_expectations(item, ref)
  local at = ref.expected_position
  if at and (at.container ~= item.container or (at.spot and not plain.same(at.spot, item.spot))) then
    refusal.raise("EXPECTATION_FAILED", "item '%s' is not at the expected position", item.id)
  elseif ref.expected_count and ref.expected_count ~= item.count then
    refusal.raise(
      "EXPECTATION_FAILED",
      "item '%s' has a count of %d, not %d",
      item.id,
      item.count,
      ref.expected_count
    )
  elseif ref.expected_revision and ref.expected_revision ~= item.revision then
    refusal.raise(
      "EXPECTATION_FAILED",
      "item '%s' has changed since revision %d",
      item.id,
      ref.expected_revision
    )
  end
end

function refs.resolve(copy, ref)
  local id, description = id_of(copy, ref)
  local item = id and copy:item(id)
    or refusal.raise("ITEM_NOT_FOUND", "'%s' has no %s", copy.owner, description or ("item '%s'"):format(id))
  check_expectations(item, ref)
  return item
end

function refs.resolve_two(copy, first_ref, second_ref)
  local first, second = refs.resolve(copy, first_ref), refs.resolve(copy, second_ref)
  if first == second then
    refusal.raise("SAME_ITEM", "both sides are item '%s'", first.id)
  end
  return first, second
end

return refs
