-- One owner as a transaction sees it. Records load on first use and change only in memory; whoever
-- changes one calls its `touch_` method, and write_set.lua writes the touched ones.

local budget = require("runtime.budget")
local constants = require("constants")
local entry = require("runtime.entry")
local index = require("state.index")
local plain = require("plain")
local records = require("state.records")
local refusal = require("runtime.refusal")
local request = require("runtime.request")
local shared = require("shared")
local store = require("state.store")

local WORK_TO_LOAD, BYTES_LOADED_PER_UNIT = 4, 50
local WORK_TO_WRITE, BYTES_WRITTEN_PER_UNIT = 25, 80

local WorkingCopy = {}
WorkingCopy.__index = WorkingCopy

function WorkingCopy.new(owner, keys, header, is_stored)
  return setmetatable({
    owner = owner,
    keys = keys,
    header = header,
    is_stored = is_stored,
    items = {}, -- id -> the item now, or false
    loaded = {}, -- id -> { record, bytes } as in Redis
    touched_items = { nil }, -- ids in the order of their first change, and id -> true
    current = {}, -- any other field -> the record now, or false
    stored = {}, -- that field -> the bytes in Redis, or false
    touched = { nil }, -- those fields in the order of their first change, and field -> true
    scratch = { operation = nil, results = nil, counterparty = nil, loads = nil }, -- for rules; never stored
    known_rules = {}, -- definition -> its rules
    lookups = nil, -- `entered`, container id -> the ids put in it; `indexed`, a range -> the ids in it
    events = nil, -- for the history
    totals = nil, -- definition -> what this commit adds to its totals
    once_entries = nil, -- { add, remove }, for the index
  }, WorkingCopy)
end

-- Ends the call with the reply "locked" if the owner is in an exchange. Only a cluster has locks.
function WorkingCopy.require_unlocked(owner, keys)
  if request.settings.exchange_ms and store.is_locked(keys) then
    entry.interrupt("locked", { owner = owner })
  end
end

-- Returns a working copy of the stored owner, or nil if there is none.
function WorkingCopy.open(owner, keys)
  WorkingCopy.require_unlocked(owner, keys)
  local stored = store.record(keys, records.HEADER)
  if not stored then
    return nil
  end
  local header = cmsgpack.unpack(stored)
  if header.format > constants.FORMAT then
    local message = "owner '%s' is stored in format %d, and this release reads up to %d"
    refusal.raise("NEWER_FORMAT", message, owner, header.format, constants.FORMAT)
  end
  return WorkingCopy.new(owner, keys, header, true)
end

-- Changes a field of the header that watchers see. write_set.lua looks for changes only if this is called.
function WorkingCopy:set_info(field, value)
  self.earlier_header = self.earlier_header or plain.copy(self.header)
  self.header[field] = value
end

local function read(self, field, unpack_record)
  local record = self.current[field]
  if record == nil then
    local stored = store.record(self.keys, field)
    record = stored and unpack_record(stored)
    self.stored[field], self.current[field] = stored, record
  end
  return record or nil
end

local function write(self, field, record)
  if not self.touched[field] then
    budget.spend(WORK_TO_WRITE)
    self.touched[field] = true
    self.touched[#self.touched + 1] = field
    if self.stored[field] == nil then
      self.stored[field] = store.record(self.keys, field)
    end
  end
  self.current[field] = record
end

local function keep_loaded(self, id, stored)
  budget.spend_searching(stored and #stored / BYTES_LOADED_PER_UNIT or 0)
  local record = stored and cmsgpack.unpack(stored)
  self.loaded[id] = record and { record, #stored } or nil
  self.items[id] = record and records.to_item(id, record)
end

function WorkingCopy:load_items(ids)
  if #ids == 1 then
    self:item(ids[1])
    return
  end
  local missing, fields = {}, {}
  for _, id in ipairs(ids) do
    if self.items[id] == nil then
      missing[#missing + 1] = id
      fields[#fields + 1] = records.ITEM .. id
    end
  end
  budget.spend_searching(#missing * WORK_TO_LOAD)
  for position, stored in ipairs(store.records(self.keys, fields)) do
    keep_loaded(self, missing[position], stored)
  end
end

function WorkingCopy:item(id)
  if self.items[id] == nil then
    budget.spend_searching(WORK_TO_LOAD)
    keep_loaded(self, id, store.record(self.keys, records.ITEM .. id))
  end
  return self.items[id] or nil
end

-- Notes that an item has changed, or with `now` false that it is gone. It must be loaded or adopted first.
local function write_item(self, item, now)
  local id, touched = item.id, self.touched_items
  if not touched[id] then
    local attribute_bytes = (item.attributes or item.reserved_for) and records.attribute_bytes_of(item) or 0
    budget.spend(WORK_TO_WRITE + attribute_bytes / BYTES_WRITTEN_PER_UNIT)
    touched[id], touched[#touched + 1] = true, id
  end
  self.items[id] = now
end

function WorkingCopy:touch_item(item)
  write_item(self, item, item)
end

-- Takes in an item whose id this call has made.
function WorkingCopy:create_item(item)
  budget.spend_searching(WORK_TO_LOAD) -- As much as `adopt_item`.
  write_item(self, item, item)
end

-- Takes in an item from another owner.
function WorkingCopy:adopt_item(item)
  if self:item(item.id) then
    local refused =
      refusal.new("EXPECTATION_FAILED", "'%s' would receive item '%s' twice", self.owner, item.id)
    refused.twice = true
    error(refused)
  end
  self:touch_item(item)
end

function WorkingCopy:delete_item(item)
  write_item(self, item, false)
end

local function lookups_of(self)
  self.lookups = self.lookups or { entered = {}, indexed = {} }
  return self.lookups
end

-- Gives an item that has entered a container its arrival number, and lets searches find it there.
function WorkingCopy:note_entry(item)
  self.header.arrivals = self.header.arrivals + 1
  item.arrival = self.header.arrivals
  plain.append(lookups_of(self).entered, item.container, item.id)
end

-- Loads the items of some index entries, and returns their ids.
local function load_entries(self, entries)
  local ids = {}
  for position = 1, #entries do
    ids[position] = index.last_part(entries[position])
  end
  self:load_items(ids)
  return ids
end

function WorkingCopy:ids_in_range(range, limit)
  local entries = store.index_range(self.keys, range, limit)
  budget.spend_searching(2 + #entries)
  return load_entries(self, entries), entries
end

-- Appends to `found` those of the items that are now in the container, pass `keep` and are not yet `seen`.
local function gather(self, found, seen, ids, container_id, keep, detail)
  budget.spend_searching(#ids / 2)
  for position = 1, #ids do
    local id = ids[position]
    local item = self:item(id)
    if item and item.container == container_id and not seen[id] and keep(item, detail) then
      seen[id], found[#found + 1] = true, item
    end
  end
end

-- Returns a container's items in an index range. The stored index knows nothing of this transaction, so items
-- that have entered are added and those that have left are dropped.
local function items_by_index(self, range, container_id, keep, detail)
  local lookups, found, seen = lookups_of(self), {}, {}
  lookups.indexed[range.min] = lookups.indexed[range.min] or self:ids_in_range(range)
  gather(self, found, seen, lookups.indexed[range.min], container_id, keep, detail)
  if lookups.entered[container_id] then
    gather(self, found, seen, lookups.entered[container_id], container_id, keep, detail)
  end
  return found
end

local function is_of(item, definition)
  return not definition or item.definition == definition
end

local function is_bag(item)
  return item.contents
end

-- Returns a container's items, or those of one definition, unsorted. `kinds.in_order` sorts them.
function WorkingCopy:items_in(container_id, definition)
  return items_by_index(self, index.items_in(container_id, definition), container_id, is_of, definition)
end

function WorkingCopy:bags_in(container_id)
  return items_by_index(self, index.bags_in(container_id), container_id, is_bag)
end

-- Like `bags_in`, but nil if the container has stored more than `most`.
function WorkingCopy:few_bags_in(container_id, most)
  local range, indexed = index.bags_in(container_id), lookups_of(self).indexed
  if not indexed[range.min] then
    local entries = store.index_range(self.keys, range, most + 1)
    budget.spend_searching(2 + #entries)
    if #entries > most then
      return nil
    end
    indexed[range.min] = load_entries(self, entries)
  end
  return items_by_index(self, range, container_id, is_bag)
end

-- Reads a range of item entries until it has `most` of definitions that `wants` passes, jumping over long runs
-- of others. Returns them, and the rest of the range if there is any.
local function read_wanted(self, range, wants, most)
  local wanted = {}
  repeat
    local entries, last_definition = store.index_range(self.keys, range, most), nil
    budget.spend_searching(2 + #entries)
    for _, found in ipairs(entries) do
      last_definition = index.definition_in(found)
      wanted[#wanted + 1] = wants(last_definition) and found or nil
    end
    range = #entries == most and index.after(range, entries[most], not wants(last_definition))
  until not range or #wanted >= most
  return wanted, range
end

local function is_wanted(item, wants)
  return wants(item.definition)
end

-- Returns some of a container's items whose definitions `wants` passes, unsorted, and a `rest` with which to
-- ask for more. With no `most`, or if there are fewer, that is all of them. `definition` is the only one wanted,
-- if that is known.
function WorkingCopy:some_items_in(container_id, definition, wants, most, rest)
  local lookups, found = lookups_of(self), {}
  local range, seen =
    rest and rest.range or index.items_in(container_id, definition), rest and rest.seen or {}
  local ids, further = definition and lookups.indexed[range.min], nil
  if not ids then
    local entries
    entries, further = read_wanted(self, range, wants, most or constants.ITEMS_IN_OWNER + 1)
    ids = load_entries(self, entries)
    if definition and not (rest or further) then
      lookups.indexed[range.min] = ids
    end
  end
  gather(self, found, seen, ids, container_id, is_wanted, wants)
  if not further and lookups.entered[container_id] then
    gather(self, found, seen, lookups.entered[container_id], container_id, is_wanted, wants)
  end
  return found, further and { range = further, seen = seen }
end

-- Returns, as a set, the ids of the bags' containers that may hold a definition that `wants` passes.
function WorkingCopy:bag_containers_with(wants)
  local found, entries = {}, store.index_range(self.keys, index.items_in_bags())
  budget.spend_searching(2 + #entries / 2)
  for _, each in ipairs(entries) do
    local definition, container_id = index.definition_in(each)
    found[container_id] = found[container_id] or wants(definition) or nil
  end
  for container_id in pairs(lookups_of(self).entered) do
    found[container_id] = true
  end
  return found
end

-- Returns the owner's unseen items. One may be listed twice.
function WorkingCopy:unseen_items()
  local found = {}
  local function consider(item)
    found[#found + 1] = item and item.unseen and item or nil
  end
  for _, id in ipairs((self:ids_in_range(index.unseen()))) do
    consider(self:item(id))
  end
  budget.spend_searching(#self.touched_items / 4)
  for _, id in ipairs(self.touched_items) do
    consider(self.items[id])
  end
  return found
end

function WorkingCopy:find_container(id)
  return read(self, records.CONTAINER .. id, records.to_container)
end

-- Finds a container that a request names as "@#N" or "@#N/name": one of the item that operation N landed.
local function container_of_made_item(self, id)
  local number, name = id:match("^@#(%d+)(.*)")
  local result = number and self.scratch.results and self.scratch.results[number + 1]
  local last = result and result.landed and result.landed[#result.landed]
  return last and self:find_container("@" .. last.item_id .. name)
end

function WorkingCopy:container(id)
  return self:find_container(id)
    or container_of_made_item(self, id)
    or refusal.raise("CONTAINER_NOT_FOUND", "'%s' has no container '%s'", self.owner, id)
end

function WorkingCopy:touch_container(container)
  write(self, records.CONTAINER .. container.id, container)
end

function WorkingCopy:delete_container(id)
  write(self, records.CONTAINER .. id, false)
  self:clear_occupancy(id)
end

local function occupancy_field(container_id, band)
  local field = records.OCCUPANCY .. container_id
  return band and band > 0 and ("%s{%d}"):format(field, band) or field
end

-- Returns a container's occupancy, or nil if none is stored. Only a grid has bands.
function WorkingCopy:occupancy(container_id, band)
  return read(self, occupancy_field(container_id, band), cmsgpack.unpack)
end

function WorkingCopy:set_occupancy(container_id, occupancy, band)
  write(self, occupancy_field(container_id, band), occupancy or false)
end

function WorkingCopy:clear_occupancy(container_id)
  local may_have_more = #(self:occupancy(container_id) or "") == constants.ROWS_IN_BAND
  for band = 0, may_have_more and constants.GRID_SIDE / constants.ROWS_IN_BAND - 1 or 0 do
    if self:occupancy(container_id, band) then
      self:set_occupancy(container_id, false, band)
    end
  end
end

local function stored_holding(self, definition)
  return read(self, records.DEFINITION .. definition, records.to_holding)
end

-- Makes the packed rules in a parcel known, by definition. Both owners follow the same catalog version.
function WorkingCopy:borrow_rules(packed_rules)
  local borrowed = self.scratch.borrowed_rules or {}
  self.scratch.borrowed_rules = borrowed
  for definition, packed in pairs(packed_rules) do
    borrowed[definition] = packed
  end
end

-- Returns a definition's packed rules: the owner's own copy, or else a parcel's, or else the catalog's.
function WorkingCopy:packed_rules(definition)
  local held = stored_holding(self, definition)
  return held and held.rules
    or self.scratch.borrowed_rules and self.scratch.borrowed_rules[definition]
    or request.content.rules[definition]
    or refusal.raise("CONTENT_NOT_FOUND", "the catalog has no item '%s'", definition)
end

-- Returns a definition's rules. They are shared with other calls, and must not be changed.
function WorkingCopy:rules(definition)
  local rules = self.known_rules[definition]
  if not rules then
    rules = shared.unpack(self:packed_rules(definition))
    self.known_rules[definition] = rules
  end
  return rules
end

-- Returns the totals of a definition that the owner holds. They must not be changed.
function WorkingCopy:totals_of(definition)
  return stored_holding(self, definition).totals
end

-- Returns a definition's holding for the caller to change, making one if there is none.
function WorkingCopy:touch_holding(definition)
  local held = stored_holding(self, definition)
    or { holders = 0, totals = { 0, 0, 0, 0 }, rules = self:packed_rules(definition) }
  write(self, records.DEFINITION .. definition, held)
  return held
end

function WorkingCopy:set_rules(definition, packed)
  self:touch_holding(definition).rules, self.known_rules[definition] = packed, nil
  self.scratch.new_rules = self.scratch.new_rules or {}
  self.scratch.new_rules[definition] = self:rules(definition)
end

function WorkingCopy:definitions_held()
  local definitions = {}
  for _, field in ipairs(store.all_fields(self.keys)) do
    if field:sub(1, #records.DEFINITION) == records.DEFINITION then
      definitions[#definitions + 1] = field:sub(#records.DEFINITION + 1)
    end
  end
  return definitions
end

return WorkingCopy
