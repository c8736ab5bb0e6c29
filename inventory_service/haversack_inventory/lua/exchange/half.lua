-- The half: what a transaction does to its counterparty, as plain data, applied once the actor's side
-- has run. On a cluster it trusts nothing that the peek saw, because time passes between the two.

local budget = require("runtime.budget")
local containers = require("rules.containers")
local freeze = require("rules.freeze")
local history = require("state.history")
local items = require("rules.items")
local kinds = require("kinds")
local landing = require("rules.landing")
local parcel = require("exchange.parcel")
local peek = require("exchange.peek")
local permission = require("exchange.permission")
local placement = require("rules.placement")
local plain = require("plain")
local refusal = require("runtime.refusal")
local write_set = require("state.write_set")

local half = {}

function half.new(actor, is_server_act)
  return { actor = actor, takes = {}, gives = {}, is_server_act = is_server_act }
end

-- Lands a peeked portion in the actor, and has the half take as many as landed from the counterparty.
function half.take(context, operation, portion, to, result)
  local wrapped = peek.parcel(context.peeked, portion.item.id)
  local left = parcel.deliver(context.copy, wrapped, portion.count, to, result, "landed")
  if left < portion.count then
    local terms = permission.terms_of(context.half.actor, operation)
    table.insert(
      context.half.takes,
      { number = context.number, terms = terms, parcel = wrapped, count = portion.count - left }
    )
    peek.note_taken(context.peeked, portion.item.id, portion.count - left)
  end
  if left > 0 then
    items.report(result, "left_over", wrapped.item, left)
  end
end

-- Takes a portion out of the actor, for the half to land in the counterparty.
function half.give(context, operation, portion, to)
  local terms = permission.terms_of(context.half.actor, operation)
  local wrapped = parcel.wrap(context.copy, portion.item)
  table.insert(
    context.half.gives,
    { number = context.number, terms = terms, parcel = wrapped, count = portion.count, to = to }
  )
  placement.take_away(context.copy, portion.item, portion.count, "given")
end

local function check_take(copy, take)
  local expected = take.parcel.item
  local item = copy:item(expected.id)
    or refusal.raise("ITEM_NOT_FOUND", "'%s' has no item '%s'", copy.owner, expected.id)
  refusal.raise_if(permission.taking(copy, item, take.terms))
  local unchanged
  if take.count == expected.count then
    unchanged = plain.same(parcel.view(copy, item), take.parcel)
  else
    unchanged = item.count >= take.count and items.alike(item, expected, 0)
  end
  if not unchanged then
    refusal.raise("EXPECTATION_FAILED", "item '%s' changed while it was being taken", item.id)
  end
end

local function apply_take(copy, take, is_as_peeked)
  if not is_as_peeked then
    check_take(copy, take)
  end
  placement.take_away(copy, copy:item(take.parcel.item.id), take.count, "given")
end

-- Returns a gift's destination, narrowed to the containers that the actor may put items in. Refuses if any
-- that the gift names is closed.
local function open_destination(copy, give)
  local objection
  local open = plain.filter(landing.targets(copy, give.to), function(container)
    local closed = permission.access(copy, container, "deposit", give.terms)
    objection = objection or closed
    return not closed
  end)
  refusal.raise_if((give.to.at or give.to.containers or #open == 0) and objection)
  if #open == 0 then
    refusal.raise_if(permission.access(copy, copy:container(containers.OVERFLOW), "deposit", give.terms))
  end
  local to = plain.copy(give.to)
  to.containers = {}
  for position, container in ipairs(open) do
    to.containers[position] = container.id
  end
  return to
end

local function note_discarded(copy, item, count, result)
  history.note(copy, "received", item, count)
  history.note(copy, "destroyed", item, count)
  items.report(result, "destroyed", item, count)
end

-- Lands a gift, and destroys what is left. Only a sale leaves any, when the vendor has no room for it.
local function apply_give(copy, give, result)
  local left = parcel.deliver(copy, give.parcel, give.count, open_destination(copy, give), result, "given")
  if left > 0 then
    note_discarded(copy, give.parcel.item, left, result)
    for _, part in ipairs(left == give.parcel.item.count and give.parcel.inside or {}) do
      note_discarded(copy, part, part.count, result)
    end
  end
end

local function apply_takes(copy, takes, is_as_peeked)
  for _, take in ipairs(takes) do
    copy.scratch.operation = take.terms.operation
    refusal.blaming(take.number, apply_take, copy, take, is_as_peeked)
  end
end

function half.is_empty(planned)
  return #planned.takes + #planned.gives == 0
end

-- Applies the half to the counterparty, and returns its write set. All takes leave before any gift lands.
-- `is_as_peeked` says that this very working copy made the peek.
function half.run(copy, planned, results, origin, is_as_peeked)
  budget.begin_side()
  if copy.header.frozen then
    freeze.check_half(copy, planned)
  end
  copy.scratch.counterparty = planned.actor
  local _, refused = refusal.catch(apply_takes, copy, planned.takes, is_as_peeked)
  if refused then
    refused.in_taking = refused.reason ~= "LIMIT_EXCEEDED" or nil -- A fresh peek may choose better.
    error(refused)
  end
  kinds.refresh_active_slots(copy)
  for _, give in ipairs(planned.gives) do
    copy.scratch.operation = give.terms.operation
    refusal.blaming(give.number, apply_give, copy, give, results[give.number])
  end
  kinds.refresh_active_slots(copy)
  return write_set.of(copy, origin)
end

return half
