-- Stores an exported owner, whose records and index Python has checked and packed.
-- Keys: the owner's, and the receipt if there is a request id.

local constants = require("constants")
local entry = require("entry")
local history = require("state.history")
local receipts = require("state.receipts")
local records = require("state.records")
local refusal = require("refusal")
local store = require("state.store")
local upkeep = require("upkeep")
local write_set = require("state.write_set")

-- Every `step`th value of `old` that is not among those of `new`.
local function left_behind(old, new, step)
  local kept, gone = {}, {}
  for position = 1, #new, step do
    kept[new[position]] = true
  end
  for position = 1, #old, step do
    gone[#gone + 1] = not kept[old[position]] and old[position] or nil
  end
  return gone
end

return entry.wrap(function(keys, request, fingerprint)
  local receipt_key = keys[constants.OWNER_KEYS + 1]
  local replay = receipts.replay(receipt_key, fingerprint)
  if replay then
    return replay
  end
  local owner_keys = store.owner_keys(keys, 1)
  local existing = upkeep.open_as_stored(request.owner, owner_keys)
  if existing and not request.overwrite then
    refusal.raise("OWNER_EXISTS", "'%s' exists, and the import may not overwrite it", request.owner)
  end

  -- Revisions and claims go on rising, so that nobody's guard passes by accident.
  local header, previous = request.header, existing and existing.header or {}
  header.revision = math.max(header.revision, (previous.revision or 0) + 1)
  header.claim = previous.claim and math.max(previous.claim, header.claim or 0) or header.claim
  header.commit_id = write_set.commit_id(header.revision)
  local old_records, new_records = store.all_records(owner_keys), request.records
  table.insert(new_records, records.HEADER)
  table.insert(new_records, cmsgpack.pack(header))

  local events = history.note_all(history.note_all({}, "destroyed", old_records), "created", new_records)
  local writes = {
    keys = owner_keys,
    set = new_records,
    delete = left_behind(old_records, new_records, 2),
    index_add = request.index,
    index_remove = left_behind(store.whole_index(owner_keys), request.index, 1),
    created = true,
    lifetime = { expires_at_ms = header.expires_at_ms },
    history = history.entry({ operation = "import", request_id = request.request_id }, nil, events),
  }
  return receipts.commit({ writes }, receipt_key, fingerprint, cmsgpack.pack({ replaced = existing ~= nil }))
end)
