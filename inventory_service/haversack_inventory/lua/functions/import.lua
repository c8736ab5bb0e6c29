-- Stores an exported owner, whose records Python has checked and packed. Its index may hold any number of
-- once keys, so Python has built it a slice at a time, under another key.
-- Keys: the owner's, the staged index, and the receipt if there is a request id.
-- Arguments: what Python found in the owner's history: { commit_id, last_history_id, objection, events }.
-- If the owner has moved on since, the answer is { has_moved_on }, and Python looks again.

local constants = require("constants")
local entry = require("runtime.entry")
local history = require("state.history")
local receipts = require("state.receipts")
local records = require("state.records")
local refusal = require("runtime.refusal")
local store = require("state.store")
local upkeep = require("upkeep")
local write_set = require("state.write_set")

-- Returns the fields of `old` that `new` lacks. Each list has a record after each field.
local function left_behind(old, new)
  local kept, gone = {}, {}
  for position = 1, #new, 2 do
    kept[new[position]] = true
  end
  for position = 1, #old, 2 do
    gone[#gone + 1] = not kept[old[position]] and old[position] or nil
  end
  return gone
end

-- The commit id misses a life that began and ended meanwhile, and the history's what has been trimmed.
local function has_moved_on(owner_keys, existing, found)
  local _, last_id = store.last_history(owner_keys)
  return (existing and existing.header.commit_id) ~= found.commit_id
    or (last_id and last_id ~= found.last_history_id)
end

return entry.wrap(function(keys, body, fingerprint, packed_findings)
  local staged_index, receipt_key = keys[constants.OWNER_KEYS + 1], keys[constants.OWNER_KEYS + 2]
  local replay = receipts.replay(receipt_key, fingerprint)
  if replay then
    return replay
  end
  local owner_keys = store.owner_keys(keys, 1)
  local existing = upkeep.open_as_stored(body.owner, owner_keys)
  local found = cmsgpack.unpack(packed_findings)
  if existing and not body.overwrite then
    refusal.raise("OWNER_EXISTS", "'%s' exists, and the import may not overwrite it", body.owner)
  elseif store.count_entries(staged_index) ~= body.index_entries then
    refusal.raise("UNAVAILABLE", "Redis lost a part of the import before it was whole")
  elseif found.objection then
    refusal.raise("TRADED_SINCE", "%s", found.objection)
  elseif has_moved_on(owner_keys, existing, found) then
    return { "answered", cmsgpack.pack({ has_moved_on = true }) }
  end

  -- Revisions and claims go on rising, so that nobody's guard passes by accident.
  local header, previous = body.header, existing and existing.header or {}
  header.revision = math.max(header.revision, (previous.revision or 0) + 1)
  header.claim = previous.claim and math.max(previous.claim, header.claim or 0) or header.claim
  if existing then
    header.frozen = previous.frozen -- Rolling a suspect back neither lifts its freeze nor brings one back.
  end
  header.commit_id = write_set.commit_id(header.revision)
  -- A later import of the same copy need look back only to here.
  header.imported = body.moment .. " " .. history.moment(owner_keys)
  local old_records, new_records = store.all_records(owner_keys), body.records
  table.insert(new_records, records.HEADER)
  table.insert(new_records, cmsgpack.pack(header))

  local events = { found.events }
  history.note_all(events, "destroyed", old_records)
  history.note_all(events, "created", new_records)
  local origin = { operation = "import", request_id = body.request_id }
  local writes = {
    keys = owner_keys,
    set = new_records,
    delete = left_behind(old_records, new_records),
    whole_index = staged_index,
    created = true,
    lifetime = { expires_at_ms = header.expires_at_ms },
    history = history.entry(origin, nil, events, history.life(header)),
  }
  return receipts.commit({ writes }, receipt_key, fingerprint, cmsgpack.pack({ replaced = existing ~= nil }))
end)
