-- Keeps owners as they were at an export's cut, while play goes on. An export has one hash on one primary,
-- and on a cluster one in each slot:
--
--   cut            { id, request_id, at_ms, has_passed }; see functions/cut.lua
--   o:<owner id>   the owner before its first change after the cut, or "" if it is not to be exported
--   1, 2, …        a list of those fields, and of r:<issued at>:<id> for each roll delivered after the cut
--   listed         the list's length
--
-- An owner with no field is still as it was at the cut. The cut and the copies share a key, so Redis cannot
-- lose a copy and keep the cut.
--
-- The slots of a cluster do not pass the cut at one instant. An exchange is after the cut if either slot had
-- passed it at `prepare` or at `decide`. It then takes the other slot past too, so its halves stay together.

local constants = require("constants")
local history = require("state.history")
local records = require("state.records")
local refusal = require("runtime.refusal")
local request = require("runtime.request")
local store = require("state.store")

local export = {}

local CUT, OWNER, ROLL = constants.EXPORT_CUT, constants.EXPORT_OWNER_PREFIX, constants.EXPORT_ROLL_PREFIX
local LEFT_OUT = ""

function export.cut(key)
  local packed = store.export_field(key, CUT)
  return packed and cmsgpack.unpack(packed) or nil
end

function export.put_cut(key, cut)
  store.put_export_field(key, CUT, cmsgpack.pack(cut))
end

-- Returns the id of the export whose cut this hash has passed, or nil. The cut passes at its time, or when
-- another slot is known to have passed it (`passed_id`). That is stored, because a clock can go back.
function export.after_cut(key, passed_id)
  local cut = export.cut(key)
  if not cut then
    return nil
  end
  if not cut.has_passed and (cut.id == passed_id or (cut.at_ms or math.huge) <= request.now_ms) then
    cut.has_passed = true
    export.put_cut(key, cut)
  end
  return cut.has_passed and cut.id or nil
end

function export.refuse_as_lost()
  refusal.raise("EXPORT_LOST", "the export has ended or lapsed, or Redis was full or has lost a part of it")
end

-- Refuses unless the hash is this export's, whose cut has passed.
function export.require_whole(key, id)
  if export.after_cut(key, id) ~= id then
    export.refuse_as_lost()
  end
end

-- Returns what was set aside of an owner: { records, index, moment } packed, or "", or else `false`.
function export.set_aside_of(keys)
  return store.export_field(keys.export, OWNER .. store.owner_id(keys))
end

local function list(key, name)
  store.put_export_field(key, store.next_export_number(key, constants.EXPORT_LISTED), name)
end

local function set_aside(writes)
  local keys = writes.keys
  local field = OWNER .. store.owner_id(keys)
  if writes.is_erasure then
    store.put_export_field(keys.export, field, LEFT_OUT)
  elseif not store.has_export_field(keys.export, field) then
    local packed = store.record(keys, records.HEADER)
      and cmsgpack.pack({ store.all_records(keys), store.whole_index(keys), history.moment(keys) })
    store.put_export_field(keys.export, field, packed or LEFT_OUT)
    list(keys.export, field)
  end
  if writes.roll then
    list(keys.export, ("%s%d:%s"):format(ROLL, writes.roll.issued_at_ms, writes.roll.id))
  end
end

-- Like `after_cut`, but it asks Redis once in a script.
local function is_after_cut(key)
  local known = request.slice
  if known[key] == nil then
    known[key] = export.after_cut(key) ~= nil
  end
  return known[key]
end

-- Like `store.commit`, but after a cut it first sets the owners aside. Those of one commit share a hash.
-- Refits, the expiry of items and balances do not come this way: an import would redo them.
function export.commit(write_sets, receipt_key, receipt)
  local first = write_sets[1]
  if first and not first.is_before_cut and is_after_cut(first.keys.export) then
    for _, writes in ipairs(write_sets) do
      set_aside(writes)
    end
  end
  store.commit(write_sets, request, receipt_key, receipt)
end

return export
