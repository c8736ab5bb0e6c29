-- Fits an owner to another catalog version without destroying anything.
--
-- `start` stores the new rules and containers. If any of them bears on where items may lie, or a definition has
-- another id, every container's occupancy is cleared and the items are seated again, in the passes below.
-- `header.refit` holds the progress, and no transaction runs until it is gone.

local bags = require("rules.bags")
local budget = require("runtime.budget")
local constants = require("constants")
local containers = require("rules.containers")
local entry = require("runtime.entry")
local ground = require("kinds.ground")
local history = require("state.history")
local index = require("state.index")
local kinds = require("kinds")
local placement = require("rules.placement")
local plain = require("plain")
local request = require("runtime.request")
local shared = require("shared")
local templates = require("rules.templates")

local refit = {}

local PLACEMENT_RULES =
  { "width", "height", "shape", "tags", "stow_only", "blocks", "container", "containers" }
local ITEMS_PER_READ = 100

local function seat(copy, item)
  if not placement.reseat(copy, item) then
    item.homeless = true
    copy:touch_item(item)
  end
end

-- Moves a drop whose ground has gone to the same point of another, on the same terms. Returns whether it did.
local function move_to_another_ground(copy, item)
  local as_it_lay = plain.copy(item)
  for _, container in ipairs(containers.of_owner(copy)) do
    if kinds.of(container).holds_drops and not placement.try(copy, item, container, item.spot) then
      ground.copy_terms(as_it_lay, item)
      return true
    end
  end
  return false
end

-- Finds a place for an item that lost its own: in its container, the default containers, or overflow.
local function rehome(copy, item)
  local candidates = { copy:find_container(item.container) }
  for _, container in ipairs(containers.for_landing(copy)) do
    candidates[#candidates + 1] = container
  end
  item.homeless = nil
  placement.lift_unseated(copy, item)
  if item.spot.point and move_to_another_ground(copy, item) then
    return
  end
  for _, container in ipairs(candidates) do
    local objection = placement.try(copy, item, container)
    if not objection then
      return
    end
  end
  placement.overflow(copy, item, item.despawns_at_ms)
end

-- Items whose rules are as they were are seated first, so that one that has grown moves, and not its
-- neighbours.
local PASSES = {
  function(copy, item)
    local renamed = (copy.header.refit.renamed or {})[item.definition]
    if renamed then
      copy:borrow_rules({ [renamed.to] = cmsgpack.pack(renamed.rules) })
      history.rename(copy, item, renamed.to)
    end
    bags.fit(copy, item)
  end,
  function(copy, item)
    if not copy.header.refit.changed[item.definition] then
      seat(copy, item)
    end
  end,
  function(copy, item)
    if copy.header.refit.changed[item.definition] then
      seat(copy, item)
    end
  end,
  function(copy, item)
    if item.homeless then
      rehome(copy, item)
    end
  end,
}

-- Does one chunk of the passes. Returns whether the refit is complete.
function refit.continue(copy)
  local progress = copy.header.refit
  local work_limit = budget.used() + constants.WORK_IN_CHUNK
  while PASSES[progress.pass] do
    local ids, entries = copy:ids_in_range(index.items_after(progress.cursor), ITEMS_PER_READ)
    for position, id in ipairs(ids) do
      if budget.used() > work_limit then
        return false
      end
      PASSES[progress.pass](copy, copy:item(id))
      progress.cursor = entries[position]
      budget.spend(2)
    end
    if #ids < ITEMS_PER_READ then
      progress.pass, progress.cursor = progress.pass + 1, nil
      if progress.pass == 2 and next(progress.renamed or {}) then
        return false -- Renames reorder the index, so they are stored before a cursor seats items by it.
      end
    end
  end
  copy.header.refit = nil
  for _, container in ipairs(containers.of_owner(copy)) do
    kinds.schedule_refresh(copy, container)
  end
  kinds.refresh_active_slots(copy)
  return true
end

-- Ends the call with the reply "refit", which lists the definitions whose rules Python must send.
function refit.ask_for_rules(copy)
  entry.interrupt("refit", {
    owner = copy.owner,
    from_version = copy.header.catalog,
    template = copy.header.template,
    definitions = copy:definitions_held(),
  })
end

-- Stores the new rules and containers, and returns whether the refit is complete. Python passes `false` for a
-- definition that its catalog lacks; the stored rules then stand.
function refit.start(copy)
  local changed, renamed = {}, {}
  for _, definition in ipairs(copy:definitions_held()) do
    local id = request.content.new_ids[definition] or definition
    local old, packed = copy:rules(definition), request.content.rules[id]
    if packed == nil then
      refit.ask_for_rules(copy) -- It has gained a definition since it last asked.
    end
    local new = packed and shared.unpack(packed) or old
    if id ~= definition then
      renamed[definition] = { to = id, rules = new } -- Later chunks come without the catalog.
    elseif not plain.same(old, new) then
      copy:set_rules(definition, packed)
    end
    for _, rule in ipairs(PLACEMENT_RULES) do
      changed[id] = changed[id] or not plain.same(old[rule], new[rule]) or nil
    end
  end
  local containers_changed = request.content.template and templates.apply(copy, request.content.template)
  copy.header.catalog = request.catalog
  if not containers_changed and next(changed) == nil and next(renamed) == nil then
    return true
  end
  for _, container in ipairs(containers.of_owner(copy)) do
    kinds.clear(copy, container)
  end
  copy.header.refit = { pass = 1, changed = changed, renamed = renamed }
  return refit.continue(copy)
end

return refit
