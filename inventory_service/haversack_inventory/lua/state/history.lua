-- What an owner gains and loses, noted by the rule that causes it. The notes become its history, and a
-- ledger for each definition: created, destroyed, received, given.
--
-- One commit is one entry of the history stream: its origin and then its events, as msgpack objects
-- end to end. An event is { kind, item id, item record, related item id, operation }. An owner's last
-- entry also has the life that it ends, and is written even if it has no events.

local call = require("call")
local constants = require("constants")
local records = require("state.records")

local history = {}

local LEDGER_COLUMNS = { created = 1, destroyed = 2, expired = 2, received = 3, given = 4 }
local MSGPACK_LIST_OF_THREE = "\147"

-- Sums wrap round, so that they stay exact however long an owner lives.
function history.add(sum, amount)
  return (sum + amount) % constants.LEDGER_MODULUS
end

function history.note(copy, kind, item, count, related_id)
  call.spend(3)
  local record = records.from_item(item)
  record[2], record[4], record[6] = count, item.revision or 0, item.container or item.lifted_from or ""
  copy.events, copy.ledgers = copy.events or {}, copy.ledgers or {}
  copy.events[#copy.events + 1] =
    cmsgpack.pack({ kind, item.id, record, related_id or false, copy.scratch.operation })
  local column = LEDGER_COLUMNS[kind]
  if column then
    local ledger = copy.ledgers[item.definition] or { 0, 0, 0, 0 }
    copy.ledgers[item.definition] = ledger
    ledger[column] = history.add(ledger[column], count)
  end
end

function history.balance(ledger)
  return history.add(ledger[1] - ledger[2], ledger[3] - ledger[4])
end

-- One event for each item among stored records, without the cost of unpacking them.
function history.note_all(events, kind, fields_and_records)
  local opening = MSGPACK_LIST_OF_THREE .. cmsgpack.pack(kind)
  for position = 1, #fields_and_records, 2 do
    local field = fields_and_records[position]
    if field:sub(1, #records.ITEM) == records.ITEM then
      events[#events + 1] = opening
        .. cmsgpack.pack(field:sub(#records.ITEM + 1))
        .. fields_and_records[position + 1]
    end
  end
  return events
end

-- Nil when nothing happened.
function history.entry(origin, counterparty, events)
  if not origin.ends and (not events or #events == 0) then
    return nil
  end
  local heading = {
    time_ms = origin.time_ms or call.now_ms,
    operation = origin.operation,
    request_id = origin.request_id,
    note = origin.note,
    roll_id = origin.roll_id,
    server_act = origin.cause == "CAUSE_SERVER_ACT" or nil,
    caller = origin.operation ~= "expiry" and call.caller or nil,
    counterparty = counterparty,
    ends = origin.ends,
  }
  return cmsgpack.pack(heading) .. table.concat(events)
end

function history.life(header)
  return { created_at_ms = header.created_at_ms, expires_at_ms = header.expires_at_ms }
end

-- Nil unless the entry is an owner's last.
function history.life_ended_by(entry)
  local heading = entry and select(2, cmsgpack.unpack_one(entry))
  local life = heading and heading.ends and history.life(heading.ends)
  if life then
    life.ended_at_ms = heading.time_ms
  end
  return life
end

return history
