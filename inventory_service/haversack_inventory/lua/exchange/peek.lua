-- The peek: all that a transaction may know of its counterparty, as plain data, read before it starts.
-- Making one never refuses; a lot that cannot be taken holds its refusal for the operation to raise.
--
--   parcels       item id -> its parcel, which is never changed
--   lots          for each operation, for each lot that it takes: { ids } or { refusal }
--   second_hand   for a vendor, item id -> whether it may once have been a player's
--   taken         item id -> how many the transaction has taken so far

local bags = require("rules.bags")
local containers = require("rules.containers")
local event = require("ops.event")
local history = require("state.history")
local lots = require("rules.lots")
local parcel = require("exchange.parcel")
local permission = require("exchange.permission")
local plain = require("plain")
local records = require("state.records")
local refusal = require("runtime.refusal")

local peek = {}

local NOTHING = {}

local function lots_taken_by(operation)
  local lot = operation.kind == "buy" and operation.lot
  if lot and not (lot.item or lot.count) then
    return { { definition = lot.definition, containers = lot.containers, count = 1 } }
  end
  return lot and { lot } or operation.kind == "exchange" and operation.take or NOTHING
end

-- Whether the peek has the item already, or a bag around it.
local function is_peeked(copy, peeked, item)
  local bag_id = copy:container(item.container).bag
  return peeked.parcels[item.id] or (bag_id and is_peeked(copy, peeked, copy:item(bag_id)))
end

local function look_at(copy, peeked, lot, terms)
  -- A closed container that is asked for by name is an error, not an empty result. So is any search
  -- of a vendor: all its containers are closed alike, and overflow is the one that every owner has.
  local named = lots.named_containers(copy, lot)
    or copy.header.vendor and { copy:container(containers.OVERFLOW) }
    or NOTHING
  for _, container in ipairs(named) do
    refusal.raise_if(permission.access(copy, container, "withdraw", terms))
  end
  local candidates = lots.candidates(copy, lot, function(item)
    return permission.taking(copy, item, terms)
  end, not lot.item and function(item)
    return is_peeked(copy, peeked, item) and 0 or item.count -- An earlier lot may take all of it.
  end)
  local ids = {}
  for position, item in ipairs(candidates) do
    ids[position] = item.id
    peeked.parcels[item.id] = peeked.parcels[item.id] or parcel.view(copy, item)
    if lot.item and peeked.vendor then
      peeked.second_hand = peeked.second_hand or {}
      peeked.second_hand[item.id] = history.has_received(copy, item.definition)
    end
  end
  return ids
end

-- Returns the peek for a transaction. `copy` is the counterparty's, or nil if it does not exist.
function peek.of(copy, body)
  local vendor = copy and copy.header.vendor
  local peeked = { owner = body.counterparty, exists = copy ~= nil, vendor = vendor, parcels = {}, lots = {} }
  if copy and copy.header.frozen then
    peeked.is_frozen = true
  end
  for number, asked in ipairs(copy and body.operations or {}) do
    local operation = asked.kind == "event" and event.as_peeked(asked) or asked
    peeked.lots[number] = {}
    for position, lot in ipairs(lots_taken_by(operation)) do
      local ids, refused =
        refusal.catch(look_at, copy, peeked, lot, permission.terms_of(body.owner, operation))
      peeked.lots[number][position] = ids and { ids = ids } or { refusal = refused }
    end
  end
  return peeked
end

function peek.require_owner(peeked)
  if not peeked.exists then
    refusal.raise("OWNER_NOT_FOUND", "there is no counterparty '%s'", peeked.owner)
  end
end

-- Returns a peeked item, less what has been taken of it so far.
local function rest_of(peeked, item)
  local taken = peeked.taken and peeked.taken[item.id]
  if not taken then
    return item
  end
  local rest = records.copy_item(item)
  rest.count = item.count - taken
  return rest
end

-- Returns what is left of the peeked items that one lot of the operation in progress matches.
function peek.candidates(context, position)
  local peeked = context.peeked
  local matched, found = peeked.lots[context.number][position], {}
  refusal.raise_if(matched.refusal)
  for place, id in ipairs(matched.ids) do
    found[place] = rest_of(peeked, peeked.parcels[id].item)
  end
  return found
end

-- Returns a peeked container, with the slots free that were blocked by parts taken from it so far.
local function container_now(peeked, container)
  if not container.blocked then
    return container
  end
  local blocked = {}
  for slot, id in pairs(container.blocked) do
    local part = peeked.parcels[id] -- A part that has been taken was peeked by itself too.
    blocked[slot] = not (part and peeked.taken[id] == part.item.count) and id or nil
  end
  local now = plain.copy(container)
  now.blocked = plain.unless_empty(blocked)
  return now
end

-- Returns a peeked item's parcel. A bag comes without what the transaction has taken out of it.
function peek.parcel(peeked, id)
  local whole = peeked.parcels[id]
  if not peeked.taken then
    return whole
  end
  local now = { item = rest_of(peeked, whole.item), inside = {}, containers = {}, rules = {} }
  local function include(item)
    now.rules[item.definition] = whole.rules[item.definition]
    for _, container_id in ipairs(bags.containers_of(item)) do
      now.containers[container_id] = container_now(peeked, whole.containers[container_id])
    end
  end
  include(now.item)
  for _, inner in ipairs(whole.inside) do
    local rest = rest_of(peeked, inner)
    if rest.count > 0 and now.containers[rest.container] then
      now.inside[#now.inside + 1] = rest
      include(rest)
    end
  end
  return now
end

-- Takes `count` off a peeked item. A bag's contents go with it, so a later lot finds none of them left.
function peek.note_taken(peeked, id, count)
  local whole, taken = peeked.parcels[id], peeked.taken or {}
  peeked.taken, taken[id] = taken, (taken[id] or 0) + count
  if taken[id] == whole.item.count then
    for _, inner in ipairs(whole.inside) do
      taken[inner.id] = inner.count
    end
  end
end

function peek.require_not_taken(item)
  if item.count == 0 then
    refusal.raise("ITEM_NOT_FOUND", "item '%s' has been taken earlier in this transaction", item.id)
  end
end

function peek.portions(context, position, lot)
  local candidates = peek.candidates(context, position)
  if lot.item then
    peek.require_not_taken(candidates[1])
  end
  return lots.portions(context.peeked.owner, lot, candidates)
end

return peek
