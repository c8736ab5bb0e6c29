-- Converts a working copy into plain data: the writes for `store.commit`, and the delta for watchers.
-- Both come from comparing each touched record with its stored form, so they cannot disagree.

local budget = require("runtime.budget")
local constants = require("constants")
local history = require("state.history")
local index = require("state.index")
local plain = require("plain")
local records = require("state.records")
local refusal = require("runtime.refusal")
local request = require("runtime.request")
local store = require("state.store")

local write_set = {}

local BYTES_PER_RECORD, BYTES_PER_ATTRIBUTE = constants.BYTES_PER_RECORD, constants.BYTES_PER_ATTRIBUTE
local DEFINITION_AT, COUNT_AT, REVISION_AT = records.DEFINITION_AT, records.COUNT_AT, records.REVISION_AT
local CONTAINER_AT, EXTRAS_AT = records.CONTAINER_AT, records.EXTRAS_AT
local BAG_MARK = ("@"):byte()
local NOTHING = {}

local function size_of_item(field, length, record)
  local bytes, extras = #field + length + BYTES_PER_RECORD, record[EXTRAS_AT]
  if extras and extras.attributes then
    for _ in next, extras.attributes do
      bytes = bytes + BYTES_PER_ATTRIBUTE
    end
  end
  return bytes
end

-- Adds the write of a field, or with no record its deletion.
local function put(writes, field, packed)
  if packed then
    local set = writes.set
    set[#set + 1], set[#set + 2] = field, packed
  else
    plain.append(writes, "delete", field)
  end
end

local function reindex(writes, id, before, after)
  local new = after and index.entries_of(id, after) or NOTHING
  for _, entry in ipairs(before and index.entries_of(id, before) or NOTHING) do
    if not (after and plain.position_of(new, entry)) then
      plain.append(writes, "index_remove", entry)
    end
  end
  if after then
    plain.extend(writes, "index_add", new)
  end
end

-- Counts an item's record into its definition's holding (`sign` 1), or out of it (-1).
local function count_holder(copy, delta, record, sign)
  local definition = record[DEFINITION_AT]
  local held = copy:touch_holding(definition)
  held.holders, copy.header.items = held.holders + sign, copy.header.items + sign
  history.count_gain(copy, definition, sign * record[COUNT_AT])
  if sign > 0 then
    delta.definitions = delta.definitions or {}
    delta.definitions[definition] = copy:rules(definition)
  end
end

-- Adds an item's change to the writes and the delta. `before` and `after` are its records, or false.
local function write_item(copy, writes, delta, id, before, after)
  local header, field = copy.header, records.ITEM .. id
  if not (before and after and before[DEFINITION_AT] == after[DEFINITION_AT]) then
    if before then
      count_holder(copy, delta, before, -1)
    end
    if after then
      count_holder(copy, delta, after, 1)
    end
  elseif before[COUNT_AT] ~= after[COUNT_AT] then
    history.count_gain(copy, after[DEFINITION_AT], after[COUNT_AT] - before[COUNT_AT])
  end
  if before then
    header.bytes = header.bytes - size_of_item(field, copy.loaded[id][2], before)
  end
  if after then
    after[REVISION_AT] = delta.revision
    local packed, due_at = cmsgpack.pack(after), after[EXTRAS_AT] and index.due_at(after[EXTRAS_AT])
    put(writes, field, packed)
    plain.append(delta, before and "changed" or "added", { id, after })
    header.bytes = header.bytes + size_of_item(field, #packed, after)
    if due_at then
      header.due_at_ms = index.earlier(due_at, header.due_at_ms)
    end
  else
    put(writes, field, false)
    plain.append(delta, "removed", id)
  end
  if not (before and after and index.same_entries(before, after)) then
    reindex(writes, id, before, after)
  end
end

local function is_as_stored(copy, container_field)
  local stored = copy.stored[container_field]
  return plain.same(stored and records.to_container(stored), copy.current[container_field])
end

-- Writes the bag whose container this is, and each bag around it, unless they have been written. So a bag's
-- revision guards its contents in a trade.
local function write_bags(copy, writes, delta, container_id)
  local container = copy:find_container(container_id)
  local bag = container and copy:item(container.bag)
  if bag and copy.touched_items[bag.id] ~= "written" then
    copy.touched_items[bag.id] = "written"
    local record = records.from_item(bag)
    write_item(copy, writes, delta, bag.id, copy.loaded[bag.id][1], record)
    if bag.container:byte() == BAG_MARK then
      write_bags(copy, writes, delta, bag.container)
    end
  end
end

local function with_bag_container(list, record)
  if record and record[CONTAINER_AT]:byte() == BAG_MARK then
    list = list or {}
    list[#list + 1] = record[CONTAINER_AT]
  end
  return list
end

-- Writes the items that differ from their stored form, and then the bags that hold any change.
local function write_items(copy, writes, delta)
  local touched, in_bags = copy.touched_items, nil
  for position = 1, #touched do
    local id = touched[position]
    local loaded, item = copy.loaded[id], copy.items[id]
    if item and not item.container then
      error("an item was lifted and never put down")
    end
    local before, after = loaded and loaded[1] or false, item and records.from_item(item)
    if before ~= after and not (before and after and records.are_same(before, after)) then
      touched[id] = "written"
      write_item(copy, writes, delta, id, before, after)
      in_bags = with_bag_container(with_bag_container(in_bags, before), after)
    end
  end
  for position = 1, #copy.touched do
    local field = copy.touched[position]
    local record = copy.current[field]
    if record and record.bag and not is_as_stored(copy, field) then
      write_bags(copy, writes, delta, record.id)
    end
  end
  for position = 1, in_bags and #in_bags or 0 do
    write_bags(copy, writes, delta, in_bags[position])
  end
end

local function write_other(copy, writes, delta, field)
  local kind, stored, after = field:sub(1, 2), copy.stored[field], copy.current[field]
  local packed
  if kind == records.OCCUPANCY then
    return (stored or after) and put(writes, field, after and cmsgpack.pack(after))
  elseif kind == records.DEFINITION then
    packed = after.holders ~= 0 and records.pack_holding(after)
  elseif is_as_stored(copy, field) then
    packed = stored
  else
    packed = after and cmsgpack.pack(after)
    plain.append(delta, after and "containers" or "removed_containers", after or field:sub(3))
  end
  if packed ~= stored then
    local header, overhead = copy.header, #field + BYTES_PER_RECORD
    put(writes, field, packed)
    header.bytes = header.bytes + (packed and #packed + overhead or 0) - (stored and #stored + overhead or 0)
  end
end

-- Adds to the delta the OwnerInfo if it has changed, and to the writes any new lifetime.
local function write_info(writes, delta, before, header)
  local is_same = before.expires_at_ms == header.expires_at_ms
    and before.claim == header.claim
    and before.vendor == header.vendor
    and before.binds_items == header.binds_items
    and before.max_thousandths == header.max_thousandths
    and before.frozen == header.frozen
    and plain.same(before.containers, header.containers)
  if not is_same then
    delta.info = {
      template = header.template,
      created_at_ms = header.created_at_ms,
      expires_at_ms = header.expires_at_ms,
      claim = header.claim,
      containers = header.containers,
      vendor = header.vendor,
      binds_items = header.binds_items,
      max_thousandths = header.max_thousandths,
      frozen = header.frozen,
    }
  end
  if before.expires_at_ms ~= header.expires_at_ms then
    writes.lifetime = { expires_at_ms = header.expires_at_ms }
  end
end

-- Refuses a commit that grows an owner past its limits. One that is past them already may still shrink.
local function check_limits(copy, items_before, bytes_before)
  local header = copy.header
  if header.items > constants.ITEMS_IN_OWNER and header.items > items_before then
    refusal.raise(
      "LIMIT_EXCEEDED",
      "'%s' would hold more than %d items",
      copy.owner,
      constants.ITEMS_IN_OWNER
    )
  end
  if header.bytes > constants.OWNER_BYTES and header.bytes > bytes_before then
    refusal.raise("LIMIT_EXCEEDED", "'%s' would be larger than %d bytes", copy.owner, constants.OWNER_BYTES)
  end
end

-- Returns how long until the owner or one of its items expires, or its stock returns; or nil.
function write_set.due_in_ms(header)
  local due_at = index.earlier(index.earlier(header.expires_at_ms, header.due_at_ms), header.restock_at_ms)
  return due_at and due_at - request.now_ms
end

function write_set.commit_id(revision)
  return ("%d-%s"):format(revision, request.nonce:sub(1, 12))
end

local function has_news(delta)
  return delta.changed
    or delta.added
    or delta.removed
    or delta.containers
    or delta.removed_containers
    or delta.definitions
    or delta.info
end

-- Gives the owner its next revision, and the writes their delta.
local function advance(copy, writes, delta, origin)
  local header = copy.header
  delta.commit_id, delta.parent_commit_id = write_set.commit_id(delta.revision), header.commit_id
  header.revision, header.commit_id = delta.revision, delta.commit_id
  if origin.note then
    delta.note = origin.note
  end
  if header.expires_at_ms or header.due_at_ms or header.restock_at_ms then
    delta.due_in_ms = write_set.due_in_ms(header)
  end
  writes.delta = copy.is_stored and cmsgpack.pack(delta)
end

-- Returns the copy's write set. `origin` says what made the commit. Upkeep is `forced`: no limit refuses it,
-- and its progress is stored even when watchers have nothing to see.
function write_set.of(copy, origin, forced)
  budget.waive_work_limit() -- What follows was paid for when the records were touched.
  local header, once_entries = copy.header, copy.once_entries or NOTHING
  local items_before, bytes_before = header.items, header.bytes
  local writes = {
    keys = copy.keys,
    set = { nil, nil, nil, nil, nil, nil, nil, nil }, -- Room for a move.
    index_add = once_entries.add,
    index_remove = once_entries.remove,
    delta = nil,
  }
  local delta = {
    revision = header.revision + 1,
    commit_id = nil,
    parent_commit_id = nil,
    cause = origin.cause,
    request_id = origin.request_id,
  }
  if copy.scratch.new_rules then
    delta.definitions = copy.scratch.new_rules
  end
  if copy.earlier_header then
    write_info(writes, delta, copy.is_stored and copy.earlier_header or NOTHING, header)
  end
  write_items(copy, writes, delta)
  if copy.totals then
    history.post_totals(copy)
  end
  local has_new_life = writes.lifetime or not copy.is_stored
  if copy.events or has_new_life then
    local life = has_new_life and history.life(header) or nil
    writes.history = history.entry(origin, copy.scratch.counterparty, copy.events, life)
  end
  for position = 1, #copy.touched do
    write_other(copy, writes, delta, copy.touched[position])
  end
  if not forced then
    check_limits(copy, items_before, bytes_before)
  end

  local changed = has_news(delta)
  if changed then
    advance(copy, writes, delta, origin)
  end
  if changed or forced or header.bytes ~= bytes_before then
    header.format = constants.FORMAT -- So that an earlier release leaves alone what it might misread.
    put(writes, records.HEADER, cmsgpack.pack(header))
  end
  if not copy.is_stored then
    writes.created = true
    plain.append(writes, "index_add", index.PERMANENT)
  end
  return writes
end

-- Returns the write set that ends an owner. `kind` is the history event for each of its items.
function write_set.ending(copy, kind, origin)
  local events = history.note_all({}, kind, store.all_records(copy.keys))
  origin.ends = history.life(copy.header)
  return { keys = copy.keys, erase = true, history = history.entry(origin, nil, events) }
end

return write_set
