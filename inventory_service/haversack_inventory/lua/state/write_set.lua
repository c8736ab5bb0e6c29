-- Turns a working copy into plain data: the writes for `store.commit`, and the delta for watchers.
-- Both come from comparing each touched record with its stored form, so they cannot disagree.

local call = require("call")
local constants = require("constants")
local history = require("state.history")
local index = require("state.index")
local plain = require("plain")
local records = require("state.records")
local refusal = require("refusal")
local store = require("state.store")

local write_set = {}

local INFO_FIELDS =
  { "template", "created_at_ms", "expires_at_ms", "claim", "containers", "vendor", "binds_items" }

-- What protobuf can add to a record's stored size, so that the size limit bounds a snapshot.
local BYTES_PER_RECORD = 48
local BYTES_PER_ATTRIBUTE = 14

local function size_of(field, packed, item)
  if not packed then
    return 0
  end
  local bytes = #field + #packed + BYTES_PER_RECORD
  if item and item.attributes then
    for _ in pairs(item.attributes) do
      bytes = bytes + BYTES_PER_ATTRIBUTE
    end
  end
  return bytes
end

local function put(writes, field, record)
  if not record then
    writes.delete[#writes.delete + 1] = field
    return false
  end
  local packed = cmsgpack.pack(record)
  writes.set[#writes.set + 1] = field
  writes.set[#writes.set + 1] = packed
  return packed
end

local function add_entry(writes, entry)
  writes.index_add[#writes.index_add + 1] = entry
end

local function reindex(writes, before, after)
  if before and after and index.same_entries(before, after) then
    return
  end
  local old, new = before and index.entries_of(before) or {}, after and index.entries_of(after) or {}
  for _, entry in ipairs(old) do
    if not plain.position_of(new, entry) then
      writes.index_remove[#writes.index_remove + 1] = entry
    end
  end
  for _, entry in ipairs(new) do
    add_entry(writes, entry)
  end
end

local function holding(copy, definition)
  local field = records.DEFINITION .. definition
  local held = copy:read(field) or { holders = 0, ledger = { 0, 0, 0, 0 }, rules = copy:rules(definition) }
  copy:write(field, held)
  return held
end

-- The last line of defence: a commit whose items change by other amounts than its history explains
-- is a fault in a rule, and is not written.
local function post_ledgers(copy, changes)
  local unexplained = {}
  for _, change in ipairs(changes) do
    local definition = (change.after or change.before).definition
    local gain = (change.after and change.after.count or 0) - (change.before and change.before.count or 0)
    unexplained[definition] = history.add(unexplained[definition] or 0, gain)
  end
  for definition, additions in pairs(copy.ledgers) do
    unexplained[definition] = history.add(unexplained[definition] or 0, -history.balance(additions))
    local ledger = holding(copy, definition).ledger
    for column, amount in ipairs(additions) do
      ledger[column] = history.add(ledger[column], amount)
    end
  end
  for definition, amount in pairs(unexplained) do
    assert(amount == 0, "the history does not explain a change in " .. definition)
  end
end

local function count_holder(copy, definition, change)
  local held = holding(copy, definition)
  held.holders = held.holders + change
  copy.header.items = copy.header.items + change
  return held.rules
end

local function show_rules(delta, definition, rules)
  delta.definitions = delta.definitions or {}
  delta.definitions[definition] = rules
end

-- Returns the item's stored and present form if they differ.
local function item_change(copy, field)
  local stored, after = copy.stored[field], copy.current[field]
  local record = stored and cmsgpack.unpack(stored)
  assert(not after or after.container, "an item was lifted and never put down")
  if not plain.same(record, after and records.from_item(after)) then
    local id = field:sub(#records.ITEM + 1)
    return { id = id, field = field, before = record and records.to_item(id, record), after = after }
  end
  return nil
end

-- A bag changes with its contents, so that its revision guards them in a trade.
local function item_changes(copy)
  local changes, listed = {}, {}
  local function list(change)
    if change and not listed[change.field] then
      listed[change.field] = true
      changes[#changes + 1] = change
    end
  end
  local function list_bag(container_id)
    if container_id and container_id:sub(1, 1) == "@" then
      local container = copy:find_container(container_id)
      local bag = container and copy:item(container.bag)
      list(bag and { id = bag.id, field = records.ITEM .. bag.id, before = bag, after = bag })
    end
  end
  for _, field in ipairs(copy.touched) do
    if field:sub(1, #records.ITEM) == records.ITEM then
      list(item_change(copy, field))
    end
  end
  for _, change in ipairs(changes) do -- The list grows as it is walked, up to the outermost bag.
    list_bag(change.before and change.before.container)
    list_bag(change.after and change.after.container)
  end
  return changes
end

local function write_item(copy, writes, delta, change)
  local header, before, after = copy.header, change.before, change.after
  local record
  if after then
    after.revision = header.revision + 1
    record = records.from_item(after)
    plain.append(delta, before and "changed" or "added", { change.id, record })
    local due_at = index.due_at(after)
    header.due_at_ms = due_at and math.min(due_at, header.due_at_ms or due_at) or header.due_at_ms
  else
    plain.append(delta, "removed", change.id)
    count_holder(copy, before.definition, -1)
  end
  if not before then
    show_rules(delta, after.definition, count_holder(copy, after.definition, 1))
  end
  local packed = put(writes, change.field, record)
  local stored = copy.stored[change.field]
  header.bytes = header.bytes + size_of(change.field, packed, after) - size_of(change.field, stored, before)
  reindex(writes, before, after)
end

local function write_other(copy, writes, delta, field)
  local kind, id = field:sub(1, 2), field:sub(3)
  local stored, after = copy.stored[field], copy.current[field]
  if kind == records.OCCUPANCY then
    if stored or after then
      put(writes, field, after)
    end
    return
  end
  after = after and after.holders ~= 0 and after
  local before = stored and cmsgpack.unpack(stored)
  if plain.same(before, after) then
    return
  end
  copy.header.bytes = copy.header.bytes + size_of(field, put(writes, field, after)) - size_of(field, stored)
  if kind == records.CONTAINER then
    plain.append(delta, after and "containers" or "removed_containers", after or id)
  elseif before and after and not plain.same(before.rules, after.rules) then
    show_rules(delta, id, after.rules)
  end
end

local function changed_info(before, header)
  for _, field in ipairs(INFO_FIELDS) do
    if not plain.same(before[field], header[field]) then
      local info = {}
      for _, name in ipairs(INFO_FIELDS) do
        info[name] = header[name]
      end
      return info
    end
  end
  return nil
end

-- An owner that a content change has pushed past a limit may still shrink.
local function check_limits(copy, before)
  local header = copy.header
  if header.items > constants.ITEMS_IN_OWNER and header.items > (before.items or 0) then
    refusal.raise(
      "LIMIT_EXCEEDED",
      "'%s' would hold more than %d items",
      copy.owner,
      constants.ITEMS_IN_OWNER
    )
  end
  if header.bytes > constants.OWNER_BYTES and header.bytes > (before.bytes or 0) then
    refusal.raise("LIMIT_EXCEEDED", "'%s' would be larger than %d bytes", copy.owner, constants.OWNER_BYTES)
  end
end

-- How long until something in the owner expires, or nil.
function write_set.due_in_ms(header)
  local due_at = index.due_at({ expires_at_ms = header.expires_at_ms, despawns_at_ms = header.due_at_ms })
  return due_at and due_at - call.now_ms
end

function write_set.commit_id(revision)
  return ("%d-%s"):format(revision, call.nonce:sub(1, 12))
end

-- `origin` says what made the commit. Upkeep is `forced`: no limit refuses it, and its progress is
-- stored even when watchers have nothing to see.
function write_set.of(copy, origin, forced)
  call.must_finish = true -- What follows was paid for when the records were touched.
  local header = copy.header
  local before = copy.stored_header and cmsgpack.unpack(copy.stored_header) or {}
  local writes =
    { keys = copy.keys, set = {}, delete = {}, index_add = {}, index_remove = copy.once_entries.remove }
  local delta = {}
  local changes = item_changes(copy)
  for _, change in ipairs(changes) do
    write_item(copy, writes, delta, change)
  end
  post_ledgers(copy, changes)
  writes.history = history.entry(origin, copy.scratch.counterparty, copy.events)
  for _, field in ipairs(copy.touched) do
    if field:sub(1, #records.ITEM) ~= records.ITEM then
      write_other(copy, writes, delta, field)
    end
  end
  for _, entry in ipairs(copy.once_entries.add) do
    add_entry(writes, entry)
  end
  if not forced then
    check_limits(copy, before)
  end

  delta.info = changed_info(before, header)
  local changed = next(delta) ~= nil
  if changed then
    header.revision = header.revision + 1
    header.commit_id = write_set.commit_id(header.revision)
    delta.revision, delta.commit_id, delta.parent_commit_id =
      header.revision, header.commit_id, before.commit_id
    delta.cause, delta.request_id, delta.note = origin.cause, origin.request_id, origin.note
    delta.due_in_ms = write_set.due_in_ms(header)
    writes.delta = copy.stored_header and cmsgpack.pack(delta)
  end
  if changed or forced or header.bytes ~= before.bytes then
    put(writes, records.HEADER, header)
  end
  if not copy.stored_header then
    writes.created = true
    add_entry(writes, index.PERMANENT)
  end
  writes.lifetime_changed = before.expires_at_ms ~= header.expires_at_ms
  writes.expires_at_ms = header.expires_at_ms
  return writes
end

-- The end of an owner. `kind` is what the history says of its items.
function write_set.ending(copy, kind, origin)
  local events = history.note_all({}, kind, store.all_records(copy.keys))
  return { keys = copy.keys, erase = true, history = history.entry(origin, nil, events) }
end

return write_set
