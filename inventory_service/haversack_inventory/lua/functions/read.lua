-- Reads an owner: the deltas after the reader's commit id (`since`), or else a snapshot.
-- Keys: the owner's. The reply is "absent", or a word, { commit id, time until something
-- expires }, and a list:
--
--   deltas     the deltas after `since`, if the log has them all; none if the reader is up to date
--   snapshot   every record
--   head       nothing, because the reader asked only for the commit id
--
-- A reader that asks `with_index` gets "stored", every record, the index and the history's moment. If it
-- names an export, it may get "set aside" and those three packed, as they were at the cut.
--
-- A light call gets "large" alone in place of a large snapshot, so that Python can read it once for many.

local budget = require("runtime.budget")
local entry = require("runtime.entry")
local export = require("state.export")
local history = require("state.history")
local request = require("runtime.request")
local store = require("state.store")
local upkeep = require("upkeep")
local write_set = require("state.write_set")

local BYTES_PER_INDEX_ENTRY = 64

-- Returns the deltas after the commit `since`, or nil if the log lacks any. The revision at the start of the
-- id says how far back to look. The whole id is then compared, because a failover can reuse a revision.
local function deltas_since(copy, since)
  if since == copy.header.commit_id then
    return {}
  end
  local behind = copy.header.revision - (tonumber(since:match("^(%d+)%-") or "") or math.huge)
  if behind < 1 or behind > request.settings.log_length then
    return nil
  end
  local deltas = store.last_deltas(copy.keys, behind)
  local unbroken = #deltas == behind and cmsgpack.unpack(deltas[1]).parent_commit_id == since
  return unbroken and deltas or nil
end

-- Returns the reply for an owner that has changed since the export's cut, or else nil.
local function as_set_aside(owner_keys, export_id)
  export.require_whole(owner_keys.export, export_id)
  local packed = export.set_aside_of(owner_keys)
  if not packed then
    return nil
  end
  budget.require_reply_bytes(#packed)
  return packed == "" and { "absent" } or { "set aside", packed }
end

return entry.wrap(function(keys, body)
  local owner_keys = store.owner_keys(keys, 1)
  local earlier = body.export and as_set_aside(owner_keys, body.export)
  if earlier then
    return earlier
  end
  local copy = upkeep.open(body.owner, owner_keys)
  if not copy then -- Opening it may have ended it.
    return body.export and as_set_aside(owner_keys, body.export) or { "absent" }
  end
  local head = cmsgpack.pack({ copy.header.commit_id, write_set.due_in_ms(copy.header) or false })
  if body.head_only then
    return { "head", head, {} }
  end
  if body.with_index then
    budget.require_reply_bytes(
      copy.header.bytes + store.count_entries(copy.keys.index) * BYTES_PER_INDEX_ENTRY
    )
    return { "stored", store.all_records(copy.keys), store.whole_index(copy.keys), history.moment(copy.keys) }
  end
  local deltas = body.since and deltas_since(copy, body.since)
  if deltas then
    budget.require_reply_bytes(#table.concat(deltas))
    return { "deltas", head, deltas }
  elseif budget.is_reply_too_large(copy.header.bytes) then
    return { "large" }
  end
  return { "snapshot", head, store.all_records(copy.keys) }
end)
