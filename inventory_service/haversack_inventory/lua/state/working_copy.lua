-- One owner as a transaction sees it. Records load on first use and change only in memory; whoever
-- changes one calls its `touch_` method, and write_set.lua turns the touched ones into writes.

local call = require("call")
local constants = require("constants")
local entry = require("entry")
local index = require("state.index")
local plain = require("plain")
local records = require("state.records")
local refusal = require("refusal")
local store = require("state.store")

local WORK_TO_LOAD = 5
local WORK_TO_WRITE = 25

local WorkingCopy = {}
WorkingCopy.__index = WorkingCopy

function WorkingCopy.new(owner, keys, header, stored_header)
  return setmetatable({
    owner = owner,
    keys = keys,
    header = header,
    stored_header = stored_header,
    stored = {}, -- field -> the bytes in Redis, or false
    current = {}, -- field -> the record now, or false
    touched = {}, -- fields in the order of their first change, and field -> true
    entered = {}, -- container id -> the ids of the items that were put in it
    indexed = {}, -- an index range -> the item ids in it
    events = {}, -- for the history
    ledgers = {}, -- definition -> what this commit adds to its ledger
    once_entries = { add = {}, remove = {} },
    scratch = {}, -- what rules remember between steps; never stored
  }, WorkingCopy)
end

-- Only a cluster has locks.
function WorkingCopy.require_unlocked(owner, keys)
  if call.settings.exchange_ms and store.is_locked(keys) then
    entry.interrupt("locked", { owner = owner })
  end
end

-- Returns nil if there is no such owner.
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
  return WorkingCopy.new(owner, keys, header, stored)
end

function WorkingCopy:read(field)
  if self.current[field] == nil then
    local stored = store.record(self.keys, field)
    self.stored[field] = stored
    self.current[field] = stored and cmsgpack.unpack(stored)
  end
  return self.current[field] or nil
end

function WorkingCopy:write(field, record)
  if not self.touched[field] then
    call.spend(WORK_TO_WRITE)
    self.touched[field] = true
    self.touched[#self.touched + 1] = field
    if self.stored[field] == nil then
      self.stored[field] = store.record(self.keys, field)
    end
  end
  self.current[field] = record
end

function WorkingCopy:load_items(ids)
  local missing, fields = {}, {}
  for _, id in ipairs(ids) do
    if self.current[records.ITEM .. id] == nil then
      missing[#missing + 1] = id
      fields[#fields + 1] = records.ITEM .. id
    end
  end
  call.spend_searching(#missing * WORK_TO_LOAD)
  for position, stored in ipairs(store.records(self.keys, fields)) do
    self.stored[fields[position]] = stored
    self.current[fields[position]] = stored and records.to_item(missing[position], cmsgpack.unpack(stored))
  end
end

function WorkingCopy:item(id)
  local field = records.ITEM .. id
  if self.current[field] == nil then
    self:load_items({ id })
  end
  return self.current[field] or nil
end

function WorkingCopy:touch_item(item)
  self:write(records.ITEM .. item.id, item)
end

-- Takes in an item that is new to this owner.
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
  self:write(records.ITEM .. item.id, false)
end

function WorkingCopy:note_entry(item)
  self.header.arrivals = self.header.arrivals + 1
  item.arrival = self.header.arrivals
  plain.append(self.entered, item.container, item.id)
end

function WorkingCopy:ids_in_range(range, limit)
  local entries = store.index_range(self.keys, range, limit)
  call.spend_searching(2 + #entries)
  local ids = {}
  for position, found in ipairs(entries) do
    ids[position] = index.last_part(found)
  end
  self:load_items(ids)
  return ids, entries
end

-- The stored index knows nothing of this transaction, so its answer is corrected by what has moved.
local function items_by_index(self, range, container_id, keep)
  self.indexed[range.min] = self.indexed[range.min] or self:ids_in_range(range)
  local found, seen = {}, {}
  for _, ids in ipairs({ self.indexed[range.min], self.entered[container_id] }) do
    call.spend_searching(#ids / 2)
    for _, id in ipairs(ids) do
      local item = self:item(id)
      if item and item.container == container_id and not seen[id] and keep(item) then
        seen[id] = true
        found[#found + 1] = item
      end
    end
  end
  return found
end

-- In no useful order; `kinds.in_order` gives one.
function WorkingCopy:items_in(container_id, definition)
  return items_by_index(self, index.items_in(container_id, definition), container_id, function(item)
    return not definition or item.definition == definition
  end)
end

function WorkingCopy:bags_in(container_id)
  return items_by_index(self, index.bags_in(container_id), container_id, function(item)
    return item.contents
  end)
end

-- May name an item twice.
function WorkingCopy:unseen_items()
  local found = {}
  local function consider(item)
    found[#found + 1] = item and item.unseen and item or nil
  end
  for _, id in ipairs((self:ids_in_range(index.unseen()))) do
    consider(self:item(id))
  end
  call.spend_searching(#self.touched / 4)
  for _, field in ipairs(self.touched) do
    consider(field:sub(1, #records.ITEM) == records.ITEM and self.current[field])
  end
  return found
end

function WorkingCopy:find_container(id)
  return self:read(records.CONTAINER .. id)
end

function WorkingCopy:container(id)
  return self:find_container(id)
    or refusal.raise("CONTAINER_NOT_FOUND", "'%s' has no container '%s'", self.owner, id)
end

function WorkingCopy:touch_container(container)
  self:write(records.CONTAINER .. container.id, container)
end

function WorkingCopy:delete_container(id)
  self:write(records.CONTAINER .. id, false)
  self:set_occupancy(id, false)
end

-- Nil while nothing has been put in the container.
function WorkingCopy:occupancy(container_id)
  return self:read(records.OCCUPANCY .. container_id)
end

function WorkingCopy:set_occupancy(container_id, occupancy)
  self:write(records.OCCUPANCY .. container_id, occupancy or false)
end

-- The owner's own copy of the rules, or for a definition that it does not hold, the catalog's.
function WorkingCopy:rules(definition)
  local held = self:read(records.DEFINITION .. definition)
  return held and held.rules
    or call.content.rules[definition]
    or refusal.raise("CONTENT_NOT_FOUND", "the catalog has no item '%s'", definition)
end

function WorkingCopy:set_rules(definition, rules)
  local held = self:read(records.DEFINITION .. definition)
  self:write(
    records.DEFINITION .. definition,
    { holders = held.holders, ledger = held.ledger, rules = rules }
  )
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
