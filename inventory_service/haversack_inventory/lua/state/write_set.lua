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
local NOTHING = {}

local function size_of(field, length, item)
  if not length then
    return 0
  end
  local bytes = #field + length + BYTES_PER_RECORD
  if item and item.attributes then
    for _ in pairs(item.attributes) do
      bytes = bytes + BYTES_PER_ATTRIBUTE
    end
  end
  return bytes
end

-- Adds the write of a field, or with no record its deletion. Returns the record's length, or nil.
local function put(writes, field, packed)
  if not packed then
    plain.append(writes, "delete", field)
    return nil
  end
  local set = writes.set
  set[#set + 1] = field
  set[#set + 1] = packed
  return #packed
end

local function reindex(writes, before, after)
  if before and after and index.same_entries(before, after) then
    return
  end
  local old, new =
    before and index.entries_of(before) or NOTHING, after and index.entries_of(after) or NOTHING
  for _, entry in ipairs(old) do
    if not plain.position_of(new, entry) then
      plain.append(writes, "index_remove", entry)
    end
  end
  for _, entry in ipairs(new) do
    plain.append(writes, "index_add", entry)
  end
end

-- Adds the commit's gains and losses to the totals. It fails if the items have changed by other amounts:
-- that is a fault in a rule, and must not be written.
local function post_totals(copy, changes)
  local unexplained = {}
  for _, change in ipairs(changes) do
    local definition = (change.after or change.before).definition
    local gain = (change.after and change.after.count or 0) - (change.before and change.before.count or 0)
    if gain ~= 0 then
      unexplained[definition] = history.add(unexplained[definition] or 0, gain)
    end
  end
  for definition, additions in pairs(copy.totals or NOTHING) do
    unexplained[definition] = history.add(unexplained[definition] or 0, -history.balance(additions))
    local totals = copy:touch_holding(definition).totals
    for column, amount in ipairs(additions) do
      totals[column] = history.add(totals[column], amount)
    end
  end
  for definition, amount in pairs(unexplained) do
    if amount ~= 0 then
      error("the history does not explain a change in " .. definition)
    end
  end
end

local function count_holder(copy, definition, change)
  local held = copy:touch_holding(definition)
  held.holders = held.holders + change
  copy.header.items = copy.header.items + change
end

-- Returns the item's stored and present form if they differ.
local function item_change(copy, id)
  local loaded, after = copy.loaded[id], copy.items[id]
  assert(not after or after.container, "an item was lifted and never put down")
  local stored, record = loaded and loaded[1] or false, after and records.from_item(after)
  if plain.same(stored, record) then
    return nil
  end
  return { id = id, before = stored and records.to_item(id, stored), after = after, record = record }
end

local function is_as_stored(copy, container_field)
  local stored = copy.stored[container_field]
  return plain.same(stored and records.to_container(stored), copy.current[container_field])
end

-- Counts a bag as changed if this is its container, so that its revision guards its contents in a trade.
local function add_bag(copy, changes, container_id)
  local container = container_id and container_id:sub(1, 1) == "@" and copy:find_container(container_id)
  local bag = container and copy:item(container.bag)
  if bag and not changes[bag.id] then
    changes[bag.id] = true
    changes[#changes + 1] = { id = bag.id, before = bag, after = bag, record = records.from_item(bag) }
  end
end

-- Returns the list of changed items, which also maps their ids to true.
local function item_changes(copy)
  local changes = {}
  for _, id in ipairs(copy.touched_items) do
    local change = item_change(copy, id)
    if change then
      changes[id], changes[#changes + 1] = true, change
    end
  end
  for _, field in ipairs(copy.touched) do
    local record = copy.current[field]
    if record and record.bag and not is_as_stored(copy, field) then
      add_bag(copy, changes, record.id)
    end
  end
  for _, change in ipairs(changes) do -- The list grows as it is walked, up to the outermost bag.
    add_bag(copy, changes, change.before and change.before.container)
    add_bag(copy, changes, change.after and change.after.container)
  end
  return changes
end

local function write_item(copy, writes, delta, change)
  local header, before, after, record = copy.header, change.before, change.after, change.record
  if after then
    record[records.REVISION_AT] = header.revision + 1
    plain.append(delta, before and "changed" or "added", { change.id, record })
    local due_at = index.due_at(after)
    if due_at then
      header.due_at_ms = math.min(due_at, header.due_at_ms or due_at)
    end
  else
    plain.append(delta, "removed", change.id)
    count_holder(copy, before.definition, -1)
  end
  if not before then
    count_holder(copy, after.definition, 1)
    delta.definitions = delta.definitions or {}
    delta.definitions[after.definition] = copy:rules(after.definition)
  end
  local field = records.ITEM .. change.id
  local length = put(writes, field, record and cmsgpack.pack(record))
  header.bytes = header.bytes + size_of(field, length, after)
  header.bytes = header.bytes - size_of(field, before and copy.loaded[change.id][2], before)
  reindex(writes, before, after)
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
    local header = copy.header
    header.bytes = header.bytes
      + size_of(field, put(writes, field, packed))
      - size_of(field, stored and #stored)
  end
end

-- Returns the OwnerInfo if it has changed, or else nil.
local function changed_info(before, header)
  local is_same = before.expires_at_ms == header.expires_at_ms
    and before.claim == header.claim
    and before.vendor == header.vendor
    and before.binds_items == header.binds_items
    and plain.same(before.containers, header.containers)
  return not is_same
      and {
        template = header.template,
        created_at_ms = header.created_at_ms,
        expires_at_ms = header.expires_at_ms,
        claim = header.claim,
        containers = header.containers,
        vendor = header.vendor,
        binds_items = header.binds_items,
      }
    or nil
end

-- Refuses a commit that grows an owner past its limits. One that is past them already may still shrink.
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

-- Returns how long until the owner or one of its items expires, or nil.
function write_set.due_in_ms(header)
  local due_at = index.earlier(header.expires_at_ms, header.due_at_ms)
  return due_at and due_at - request.now_ms
end

function write_set.commit_id(revision)
  return ("%d-%s"):format(revision, request.nonce:sub(1, 12))
end

-- Returns the copy's write set. `origin` says what made the commit. Upkeep is `forced`: no limit refuses it,
-- and its progress is stored even when watchers have nothing to see.
function write_set.of(copy, origin, forced)
  budget.waive_work_limit() -- What follows was paid for when the records were touched.
  local header = copy.header
  local before, once_entries = copy.before or NOTHING, copy.once_entries or NOTHING
  local writes = {
    keys = copy.keys,
    set = { nil, nil, nil, nil, nil, nil, nil, nil }, -- Room for a move.
    delete = nil,
    index_add = once_entries.add,
    index_remove = once_entries.remove,
    history = nil,
    delta = nil,
    lifetime = nil,
  }
  local delta = {
    definitions = copy.scratch.new_rules,
    info = changed_info(before, header),
    revision = nil,
    commit_id = nil,
    parent_commit_id = nil,
    cause = nil,
    request_id = nil,
    note = nil,
    due_in_ms = nil,
  }
  local changes = item_changes(copy)
  for _, change in ipairs(changes) do
    write_item(copy, writes, delta, change)
  end
  post_totals(copy, changes)
  if copy.events or not copy.before or before.expires_at_ms ~= header.expires_at_ms then
    local is_same_life = copy.before and before.expires_at_ms == header.expires_at_ms
    local life = not is_same_life and history.life(header) or nil
    writes.history = history.entry(origin, copy.scratch.counterparty, copy.events, life)
  end
  for _, field in ipairs(copy.touched) do
    write_other(copy, writes, delta, field)
  end
  if not forced then
    check_limits(copy, before)
  end

  local changed = next(delta) ~= nil
  if changed then
    header.revision = header.revision + 1
    header.commit_id = write_set.commit_id(header.revision)
    delta.revision, delta.commit_id, delta.parent_commit_id =
      header.revision, header.commit_id, before.commit_id
    delta.cause, delta.request_id, delta.note = origin.cause, origin.request_id, origin.note
    delta.due_in_ms = write_set.due_in_ms(header)
    writes.delta = copy.before and cmsgpack.pack(delta)
  end
  if changed or forced or header.bytes ~= before.bytes then
    header.format = constants.FORMAT -- So that an earlier release leaves alone what it might misread.
    put(writes, records.HEADER, cmsgpack.pack(header))
  end
  if not copy.before then
    writes.created = true
    plain.append(writes, "index_add", index.PERMANENT)
  end
  if before.expires_at_ms ~= header.expires_at_ms then
    writes.lifetime = { expires_at_ms = header.expires_at_ms }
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
