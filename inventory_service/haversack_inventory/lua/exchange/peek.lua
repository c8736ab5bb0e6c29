-- The peek: all that a transaction may know of its counterparty, as plain data, read before it starts.
-- Making one never refuses; a lot that cannot be taken holds its refusal for the operation to raise.

local containers = require("rules.containers")
local event = require("ops.event")
local history = require("state.history")
local lots = require("rules.lots")
local parcel = require("exchange.parcel")
local permission = require("exchange.permission")
local plain = require("plain")
local refusal = require("runtime.refusal")

local peek = {}

local function lots_taken_by(operation)
  return operation.kind == "buy" and { operation.lot }
    or operation.kind == "exchange" and operation.take
    or {}
end

local function look_at(copy, peeked, lot, terms)
  -- A closed container that is asked for by name is an error, not an empty result. So is any search
  -- of a vendor: all its containers are closed alike, and overflow is the one that every owner has.
  local named = lots.named_containers(copy, lot)
    or copy.header.vendor and { copy:container(containers.OVERFLOW) }
    or {}
  for _, container in ipairs(named) do
    refusal.raise_if(permission.access(copy, container, "withdraw", terms))
  end
  local candidates = lots.candidates(copy, lot, function(item)
    return permission.taking(copy, item, terms)
  end)
  local ids = {}
  for position, item in ipairs(candidates) do
    ids[position] = item.id
    peeked.parcels[item.id] = peeked.parcels[item.id] or parcel.wrap(copy, item)
    if lot.item and peeked.vendor then
      peeked.parcels[item.id].may_be_second_hand = history.has_received(copy, item.definition)
    end
  end
  return ids
end

-- Returns the peek for a transaction. `copy` is the counterparty's, or nil if it does not exist.
function peek.of(copy, body)
  local vendor = copy and copy.header.vendor
  local peeked = { owner = body.counterparty, exists = copy ~= nil, vendor = vendor, parcels = {}, lots = {} }
  for number, asked in ipairs(copy and body.operations or {}) do
    local operation = asked.kind == "event" and event.as_peeked(asked) or asked
    peeked.lots[number] = {}
    for position, lot in ipairs(lots_taken_by(operation)) do
      local ids, refused =
        refusal.catch(look_at, copy, peeked, lot, permission.terms_of(body.owner, operation))
      peeked.lots[number][position] = { ids = ids, refusal = refused }
    end
  end
  return peeked
end

function peek.require_owner(peeked)
  if not peeked.exists then
    refusal.raise("OWNER_NOT_FOUND", "there is no counterparty '%s'", peeked.owner)
  end
end

-- Returns the peeked items that one lot of an operation matches, less what has been taken so far.
function peek.candidates(peeked, operation, position)
  local matched = peeked.lots[operation.number][position]
  refusal.raise_if(matched.refusal)
  local found = {}
  for _, id in ipairs(matched.ids) do
    found[#found + 1] = peeked.parcels[id].item
  end
  return found
end

-- Returns a peeked item's parcel. A bag comes without what the transaction has taken out of it.
function peek.parcel(peeked, id)
  local wrapped, now = peeked.parcels[id], { inside = {}, containers = {}, rules = {} }
  local function pack(original, count)
    local item = plain.copy(original)
    item.count = count
    now.rules[item.definition] = wrapped.rules[item.definition]
    if item.contents then
      now.containers[item.contents] = wrapped.containers[item.contents]
    end
    return item
  end
  now.item = pack(wrapped.item, wrapped.item.count)
  for _, inner in ipairs(wrapped.inside) do
    local left = peeked.parcels[inner.id] and peeked.parcels[inner.id].item.count or inner.count
    if left > 0 and now.containers[inner.container] then
      now.inside[#now.inside + 1] = pack(inner, left)
    end
  end
  return now
end

-- Takes `count` off a peeked item. A bag's contents go with it, so a later lot finds none of them left.
function peek.note_taken(peeked, id, count)
  local wrapped = peeked.parcels[id]
  wrapped.item.count = wrapped.item.count - count
  for _, inner in ipairs(wrapped.item.count == 0 and wrapped.inside or {}) do
    if peeked.parcels[inner.id] then
      peeked.parcels[inner.id].item.count = 0
    end
  end
end

function peek.portions(peeked, operation, position, lot)
  local candidates = peek.candidates(peeked, operation, position)
  if lot.item and candidates[1].count == 0 then
    refusal.raise("ITEM_NOT_FOUND", "item '%s' has been taken earlier in this transaction", candidates[1].id)
  end
  return lots.portions(peeked.owner, lot, candidates)
end

return peek
