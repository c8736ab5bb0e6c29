-- Notes what an owner gains, loses and changes, as each rule reports it. The notes become its history, and
-- totals for each definition: created, destroyed, received, given.
--
-- One commit is one entry of the history stream: a heading and then its events, as msgpack objects end to end.
-- decode/history.py reads them. An event is a list, which may end early:
--
--   kind, item id, item record, related item id, operation, the spec of a bag's main container if it was
--   resized, a detail, and the specs of the bag's other resized containers by name. The detail is for "changed"
--   the record before, for "resized" { container id, spec before, spec after }, for "frozen" the reason, and for
--   "rolled_back" the trade, which Python packs
--
-- An entry may have no events. Its heading then has `life`, when an owner is created or gets another
-- lifetime; `ends`, the life that it ends; or `erases`.

local budget = require("runtime.budget")
local constants = require("constants")
local plain = require("plain")
local records = require("state.records")
local request = require("runtime.request")
local store = require("state.store")

local history = {}

local TOTAL_COLUMNS =
  { created = 1, renamed = 1, destroyed = 2, expired = 2, renamed_away = 2, received = 3, given = 4 }
local GAINS = { created = true, renamed = true, received = true }
local MSGPACK_LIST_OF_THREE, MSGPACK_LIST_OF_EIGHT = "\147", "\152"
local BAG_CONTAINER = records.CONTAINER .. "@"

-- Totals wrap round, so that they stay exact however long an owner lives.
local MODULUS = constants.TOTALS_MODULUS
-- After a commit's four columns: the net gain that its events tell of, less what its items have shown so far.
local UNMATCHED_GAIN = 5

local function record_of(item, count)
  local record = records.from_item(item)
  record[records.COUNT_AT], record[records.REVISION_AT] = count, item.revision or 0
  record[records.CONTAINER_AT] = item.container or item.lifted_from or ""
  return record
end

-- Returns `sizes`, or a new table, with the spec of a bag's container in it: as `main`, or by name in `others`.
local function with_size(sizes, container)
  local name = container.id:match("/(.+)")
  sizes = sizes or {}
  if name then
    sizes.others = sizes.others or {}
    sizes.others[name] = container.spec
  else
    sizes.main = container.spec
  end
  return sizes
end

-- Returns the specs of a bag's resized containers, or nil if it has none.
local function sizes_of(copy, bag)
  local sizes
  for position = 1, bag.containers and #bag.containers or 1 do
    local container = copy:find_container(bag.containers and bag.containers[position] or bag.contents)
    if container and container.configured then
      sizes = with_size(sizes, container)
    end
  end
  return sizes
end

local function add_event(copy, kind, item, count, related_id, detail)
  budget.spend(3)
  local record = item and record_of(item, count) or false
  local event = { kind, item and item.id or "", record, related_id or false, copy.scratch.operation or false }
  local sizes = item and item.contents and sizes_of(copy, item)
  if sizes then
    event[6], event[7], event[8] = sizes.main or false, detail or false, sizes.others
  elseif detail then
    event[6], event[7] = false, detail
  end
  plain.append(copy, "events", cmsgpack.pack(event))
end

-- Adds an event for `count` of the item to the commit's history, and to its definition's totals.
function history.note(copy, kind, item, count, related_id)
  add_event(copy, kind, item, count, related_id)
  local column = TOTAL_COLUMNS[kind]
  if column then
    copy.totals = copy.totals or {}
    local totals = copy.totals[item.definition] or { 0, 0, 0, 0, 0 }
    copy.totals[item.definition] = totals
    totals[column] = (totals[column] + count) % MODULUS
    totals[UNMATCHED_GAIN] = (totals[UNMATCHED_GAIN] + (GAINS[kind] and count or -count)) % MODULUS
  end
end

local function without_attributes(item, names)
  local kept = plain.copy(item)
  kept.attributes = plain.copy(item.attributes or {})
  for _, name in ipairs(names) do
    kept.attributes[name] = nil
  end
  return kept
end

-- Adds an event for an item that differs from `before`, a copy of it, in more than its unrecorded attributes.
function history.note_change(copy, before, item)
  local unrecorded = copy:rules(item.definition).unrecorded_attributes or {}
  if not plain.same(without_attributes(before, unrecorded), without_attributes(item, unrecorded)) then
    add_event(copy, "changed", item, item.count, nil, record_of(before, before.count))
  end
end

-- Adds an event for a container whose spec differs from `before`.
function history.note_resizing(copy, before, container)
  if not plain.same(before, container.spec) then
    local bag = container.bag and copy:item(container.bag)
    add_event(copy, "resized", bag, bag and bag.count, nil, { container.id, before, container.spec })
  end
end

-- Adds an event that concerns no item.
function history.note_of_owner(copy, kind, detail)
  add_event(copy, kind, nil, nil, nil, detail)
end

-- Gives an item another definition id, and notes that. What was second-hand stays so.
function history.rename(copy, item, definition)
  local was_received = history.has_received(copy, item.definition)
  history.note(copy, "renamed_away", item, item.count)
  item.definition = definition
  history.note(copy, "renamed", item, item.count)
  if was_received then
    copy.totals[definition][TOTAL_COLUMNS.received], copy.totals[definition][TOTAL_COLUMNS.given] = 1, 1
  end
  copy:touch_item(item)
end

-- Whether the owner has had any of a definition from another owner, since it last held none.
function history.has_received(copy, definition)
  return copy:totals_of(definition)[TOTAL_COLUMNS.received] ~= 0
end

-- Sets a change in an item's count against the commit's events.
function history.count_gain(copy, definition, gain)
  local totals = copy.totals and copy.totals[definition]
  if not totals then -- Splits and merges have no totals, and must cancel out.
    totals, copy.totals = { 0, 0, 0, 0, 0 }, copy.totals or {}
    copy.totals[definition] = totals
  end
  totals[UNMATCHED_GAIN] = (totals[UNMATCHED_GAIN] - gain) % MODULUS
end

-- Adds the commit's gains and losses to its holdings' totals. It fails if the items have changed by other
-- amounts: that is a fault in a rule, and must not be written.
function history.post_totals(copy)
  for definition, additions in next, copy.totals do
    if additions[UNMATCHED_GAIN] ~= 0 then
      error("the history does not explain a change in " .. definition)
    end
    for column = 1, UNMATCHED_GAIN - 1 do
      if additions[column] ~= 0 then
        local totals = copy:touch_holding(definition).totals
        totals[column] = (totals[column] + additions[column]) % MODULUS
      end
    end
  end
end

-- Returns, by bag id, the last five parts of the event of each resized bag among stored records, packed.
local function resized_bags(fields_and_records)
  local sizes, endings = {}, {}
  for position = 1, #fields_and_records, 2 do
    if fields_and_records[position]:sub(1, #BAG_CONTAINER) == BAG_CONTAINER then
      -- A damaged record must not keep an import from replacing it.
      local _, container = pcall(cmsgpack.unpack, fields_and_records[position + 1])
      if
        type(container) == "table"
        and container.configured
        and type(container.id) == "string"
        and container.bag
        and container.id:match("^@([^/]+)") == container.bag
      then
        sizes[container.bag] = with_size(sizes[container.bag], container)
      end
    end
  end
  for bag, specs in next, sizes do
    endings[bag] = cmsgpack.pack(false, false, specs.main or false, false, specs.others or false)
  end
  return endings
end

-- Appends an event for each item among stored records, without unpacking them, and returns the events.
function history.note_all(events, kind, fields_and_records)
  local packed_kind, resized = cmsgpack.pack(kind), resized_bags(fields_and_records)
  for position = 1, #fields_and_records, 2 do
    local field = fields_and_records[position]
    if field:sub(1, #records.ITEM) == records.ITEM then
      local id = field:sub(#records.ITEM + 1)
      events[#events + 1] = (resized[id] and MSGPACK_LIST_OF_EIGHT or MSGPACK_LIST_OF_THREE)
        .. packed_kind
        .. cmsgpack.pack(id)
        .. fields_and_records[position + 1]
        .. (resized[id] or "")
    end
  end
  return events
end

-- Returns a commit's packed history entry.
function history.entry(origin, counterparty, events, life)
  local heading = {
    time_ms = origin.time_ms or request.now_ms,
    request_id = origin.request_id,
    note = origin.note,
    roll_id = origin.roll_id,
    once_key = origin.once_key,
    server_act = origin.cause == "CAUSE_SERVER_ACT" or nil,
    caller = not origin.is_upkeep and request.caller or nil,
    counterparty = counterparty,
  }
  if life or origin.operation then -- Not a plain transaction's.
    heading.operation, heading.life = origin.operation, life
    heading.ends, heading.erases = origin.ends, origin.erases
  end
  return cmsgpack.pack(heading) .. (events and table.concat(events) or "")
end

-- Returns an owner's life. If an import stored the owner, `copy_moment` is when that copy was made.
function history.life(header)
  return {
    created_at_ms = header.created_at_ms,
    expires_at_ms = header.expires_at_ms,
    copy_moment = type(header.imported) == "string" and header.imported:match("^%S+") or nil,
  }
end

-- Returns the present moment of an owner's history: the time, a slash, and the id of the last entry in Redis.
-- storage/moment.py reads it.
function history.moment(keys)
  local _, last_id = store.last_history(keys)
  return ("%d/%s"):format(request.now_ms, last_id or "")
end

-- Returns the heading of the last entry that Redis has of an owner's history, or an empty one.
function history.last_heading(keys)
  local entry = store.last_history(keys)
  return entry and select(2, cmsgpack.unpack_one(entry)) or {}
end

return history
