-- Notes what an owner gains and loses, as each rule reports it. The notes become its history, and a
-- ledger for each definition: created, destroyed, received, given.
--
-- One commit is one entry of the history stream: its origin and then its events, as msgpack objects
-- end to end. An event is { kind, item id, item record, related item id, operation, and for a bag
-- that was resized its container's spec }. An owner's last entry also has the life that it ends, and is
-- written even if it has no events.

local budget = require("runtime.budget")
local constants = require("constants")
local records = require("state.records")
local request = require("runtime.request")

local history = {}

local LEDGER_COLUMNS = { created = 1, destroyed = 2, expired = 2, received = 3, given = 4 }
local MSGPACK_LIST_OF_THREE, MSGPACK_LIST_OF_SIX = "\147", "\150"
local BAG_CONTAINER = records.CONTAINER .. "@"

-- Returns the sum, wrapped round so that it stays exact however long an owner lives.
function history.add(sum, amount)
  return (sum + amount) % constants.LEDGER_MODULUS
end

-- Adds an event for `count` of the item to the commit's history, and to its definition's ledger.
function history.note(copy, kind, item, count, related_id)
  budget.spend(3)
  local record = records.from_item(item)
  record[records.COUNT_AT], record[records.REVISION_AT] = count, item.revision or 0
  record[records.CONTAINER_AT] = item.container or item.lifted_from or ""
  copy.events, copy.ledgers = copy.events or {}, copy.ledgers or {}
  local event = { kind, item.id, record, related_id or false, copy.scratch.operation or false }
  local contents = item.contents and copy:find_container(item.contents)
  event[6] = contents and contents.configured and contents.spec or nil
  copy.events[#copy.events + 1] = cmsgpack.pack(event)
  local column = LEDGER_COLUMNS[kind]
  if column then
    local ledger = copy.ledgers[item.definition] or { 0, 0, 0, 0 }
    copy.ledgers[item.definition] = ledger
    ledger[column] = history.add(ledger[column], count)
  end
end

-- Whether the owner has had any of a definition from another owner, since it last held none.
function history.has_received(copy, definition)
  return copy:ledger(definition)[LEDGER_COLUMNS.received] ~= 0
end

function history.balance(ledger)
  return history.add(ledger[1] - ledger[2], ledger[3] - ledger[4])
end

-- Returns, by bag id, the last three parts of the event of each resized bag among stored records, packed.
local function resized_bags(fields_and_records)
  local specs = {}
  for position = 1, #fields_and_records, 2 do
    if fields_and_records[position]:sub(1, #BAG_CONTAINER) == BAG_CONTAINER then
      -- A damaged record must not keep an import from replacing it.
      local _, container = pcall(cmsgpack.unpack, fields_and_records[position + 1])
      if type(container) == "table" and container.configured and container.bag then
        specs[container.bag] = cmsgpack.pack(false, false, container.spec)
      end
    end
  end
  return specs
end

-- Appends an event for each item among stored records, without unpacking them, and returns the events.
function history.note_all(events, kind, fields_and_records)
  local packed_kind, resized = cmsgpack.pack(kind), resized_bags(fields_and_records)
  for position = 1, #fields_and_records, 2 do
    local field = fields_and_records[position]
    if field:sub(1, #records.ITEM) == records.ITEM then
      local id = field:sub(#records.ITEM + 1)
      events[#events + 1] = (resized[id] and MSGPACK_LIST_OF_SIX or MSGPACK_LIST_OF_THREE)
        .. packed_kind
        .. cmsgpack.pack(id)
        .. fields_and_records[position + 1]
        .. (resized[id] or "")
    end
  end
  return events
end

-- Returns a commit's packed history entry, or nil if it has no events and ends no owner.
function history.entry(origin, counterparty, events)
  if not origin.ends and (not events or #events == 0) then
    return nil
  end
  local heading = {
    time_ms = origin.time_ms or request.now_ms,
    operation = origin.operation,
    request_id = origin.request_id,
    note = origin.note,
    roll_id = origin.roll_id,
    server_act = origin.cause == "CAUSE_SERVER_ACT" or nil,
    caller = origin.operation ~= "expiry" and request.caller or nil,
    counterparty = counterparty,
    ends = origin.ends,
  }
  return cmsgpack.pack(heading) .. table.concat(events)
end

function history.life(header)
  return { created_at_ms = header.created_at_ms, expires_at_ms = header.expires_at_ms }
end

-- Returns the life that a history entry ends, or nil unless it is an owner's last entry.
function history.life_ended_by(entry)
  local heading = entry and select(2, cmsgpack.unpack_one(entry))
  local life = heading and heading.ends and history.life(heading.ends)
  if life then
    life.ended_at_ms = heading.time_ms
  end
  return life
end

return history
