-- expect: guards a transaction.
-- Inputs:  one of holds, lacks, headroom, changeable
-- Refuses: EXPECTATION_FAILED; LIMIT_EXCEEDED, CONTAINER_NOT_FOUND or INVALID_POSITION for headroom;
--          ITEM_NOT_FOUND or LIMIT_EXCEEDED for changeable
-- Effect:  none. It sees all that is held, worn or sealed. The result says when the owner was created, and
--          when it expires.

local budget = require("runtime.budget")
local changeable = require("rules.changeable")
local constants = require("constants")
local landing = require("rules.landing")
local lots = require("rules.lots")
local placement = require("rules.placement")
local records = require("state.records")
local refusal = require("runtime.refusal")
local loads = require("rules.loads")

local BYTES_PER_ATTRIBUTE_BYTE = 2
local MOST_BYTES_OF_STACK = 8192 -- Of attributes, with what each counts besides.

local function count_held(copy, lot, enough)
  local held, refused = refusal.catch(function()
    return select(2, lots.held(copy, lot, enough))
  end)
  refusal.raise_if(refused and refused.reason ~= "ITEM_NOT_FOUND" and refused)
  return held or 0
end

-- Returns the headroom wanted, plus the stacks that the destination's limits could split off: for a weight as
-- many as are asked for, and for a count one, which leaves the container full.
local function with_splits(copy, wanted)
  local targets, spot = landing.targets(copy, wanted.to), wanted.to.at and wanted.to.at.spot
  refusal.raise_if(spot and placement.wrong_kind_of_spot(targets[1], spot))
  local splits, bytes = 0, wanted.attribute_bytes
  for _, container in ipairs(targets) do
    if wanted.splits and loads.is_limited(copy, container) then
      splits, bytes = splits + wanted.splits, bytes + wanted.splits * wanted.split_bytes
    end
    if container.spec.max_count then
      splits, bytes = splits + 1, bytes + math.min(wanted.attribute_bytes, MOST_BYTES_OF_STACK)
    end
  end
  local stacks, most = wanted.stacks + splits, constants.CREATED_IN_TRANSACTION
  if splits > 0 and stacks > most then
    refusal.raise(
      "LIMIT_EXCEEDED",
      "limits on weight or count could make %d stacks; the limit is %d",
      stacks,
      most
    )
  end
  return { stacks = stacks, attribute_bytes = bytes }
end

local function check_headroom(copy, wanted)
  local stack_bytes = math.max(wanted.stack_bytes or 0, constants.USUAL_STACK_BYTES)
  wanted = with_splits(copy, wanted)
  budget.require_attribute_bytes(wanted.attribute_bytes)
  local bytes = wanted.stacks * stack_bytes + wanted.attribute_bytes * BYTES_PER_ATTRIBUTE_BYTE
  if copy.header.items + wanted.stacks > constants.ITEMS_IN_OWNER then
    local message = "'%s' holds %d items, and %d more would pass the limit of %d"
    refusal.raise(
      "LIMIT_EXCEEDED",
      message,
      copy.owner,
      copy.header.items,
      wanted.stacks,
      constants.ITEMS_IN_OWNER
    )
  elseif copy.header.bytes + bytes > constants.OWNER_BYTES then
    refusal.raise(
      "LIMIT_EXCEEDED",
      "'%s' is too close to the limit of %d bytes",
      copy.owner,
      constants.OWNER_BYTES
    )
  end
end

return function(copy, op, result)
  result.owner_created_at_ms = copy.header.created_at_ms
  result.owner_expires_at_ms = copy.header.expires_at_ms
  if op.headroom then
    return check_headroom(copy, op.headroom)
  elseif op.changeable then
    local item = changeable.guard(copy, op.changeable)
    local record = records.from_item(item)
    record[records.REVISION_AT] = item.revision or 0 -- One made by this transaction has none yet.
    result.item = { item.id, record }
    return
  end
  local lot = op.holds or op.lacks
  local threshold = lot.count or 1
  local held = count_held(copy, lot, threshold)
  if (held >= threshold) ~= (op.holds ~= nil) then
    local wanted = op.holds and "at least" or "fewer than"
    refusal.raise(
      "EXPECTATION_FAILED",
      "'%s' has %s%d %s; expected %s %d",
      copy.owner,
      op.lacks and "at least " or "",
      held,
      lots.describe(lot),
      wanted,
      threshold
    )
  end
end
