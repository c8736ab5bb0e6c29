-- All of one owner's data at once, for export, import and erasure.
--
-- Those functions' keys start with the ones that an owner's rolls share, then the others that `owner`
-- names. Their request names every further key by its place among the keys. A `batch` is some of what is
-- stored: `rolls`, each with `id`, `entry` and the `key` before its answer's; and `indexed`, the keys
-- that the index names, each with `name` and `key`.
local closing = require("closing")
local constants = require("constants")
local outbox = require("outbox")
local store = require("store")

local archive = {}

function archive.owner(keys, id)
  return {
    id = id,
    keys = keys,
    pending_roll = keys[1],
    pity = keys[2],
    log = keys[3],
    index = keys[7],
    mortal = keys[8],
    unmigrated = keys[9],
    pity_reviews = keys[10],
    outbox = keys[11],
    flags = keys[12],
  }
end

local function roll_of(owner, named)
  local keys = owner.keys
  return store.roll({ keys[named.key], keys[named.key + 1], unpack(keys, 1, 6) }, named.id, owner.id)
end

function archive.exists(owner)
  return redis.call("EXISTS", owner.pity, owner.pending_roll, owner.log, owner.index) > 0
end

function archive.read(owner, batch)
  local rolls, indexed = {}, {}
  for place, named in ipairs(batch.rolls) do
    local roll = roll_of(owner, named)
    rolls[place] = { store.read(roll), store.expiry_of(roll.record), store.expiry_of(roll.answer) }
  end
  for place, each in ipairs(batch.indexed) do
    local key = owner.keys[each.key]
    indexed[place] = { store.get(key), store.expiry_of(key) }
  end
  return { store.counters(owner.pity), rolls, indexed }
end

function archive.offer(owner, batch)
  for _, named in ipairs(batch.rolls) do
    local format, at_us, body, stacks, delivery, answer = unpack(store.read(roll_of(owner, named)) or {})
    if body and not delivery and (tonumber(format) or math.huge) <= constants.FORMAT then
      outbox.roll(owner, "found", body, at_us, stacks, answer)
    end
  end
end

local function count_among(key, entries, field)
  local count = 0
  for _, entry in ipairs(entries) do
    count = count + (redis.call("ZSCORE", key, entry[field]) and 1 or 0)
  end
  return count
end

function archive.is_all(owner, batch)
  return count_among(owner.log, batch.rolls, "entry") == redis.call("ZCARD", owner.log)
    and count_among(owner.index, batch.indexed, "name") == redis.call("ZCARD", owner.index)
end

function archive.remove(owner, batch)
  for _, named in ipairs(batch.rolls) do
    local roll = roll_of(owner, named)
    redis.call("DEL", roll.record, roll.answer)
    redis.call("ZREM", roll.log, named.entry)
    redis.call("ZREM", roll.expiries, named.entry)
    store.end_doubt(roll)
    store.end_pending(roll)
  end
  for _, each in ipairs(batch.indexed) do
    redis.call("DEL", owner.keys[each.key])
    redis.call("ZREM", owner.index, each.name)
  end
end

-- Removes what no batch holds.
function archive.remove_rest(owner)
  redis.call("DEL", owner.pity, owner.pending_roll, owner.mortal)
  store.cancel_review(owner.unmigrated, owner.id)
  store.cancel_review(owner.pity_reviews, owner.id)
end

local function is_live(expires_at)
  return expires_at == "0" or tonumber(expires_at) > store.now_ms()
end

local function put_until(key, value, expires_at)
  if not is_live(expires_at) then
    return false
  elseif expires_at == "0" then
    return redis.call("SET", key, value, "NX")
  end
  return redis.call("SET", key, value, "NX", "PXAT", expires_at)
end

local function add_roll(owner, new, stay_ms)
  local roll = roll_of(owner, new)
  if store.read(roll) or not is_live(new.expires_at) then
    return
  end
  store.record(roll, new, tonumber(new.at_us))
  if new.delivery == "" then
    new.expires_at_ms = tonumber(new.expires_at)
    closing.close(roll, owner, new, stay_ms, "imported")
  end
end

-- Adds what is missing and has not expired. A time of "0" is never.
function archive.add(owner, part, stay_ms)
  store.set_counters(owner, part.pity)
  if part.mortal then
    store.put(owner.mortal, "1")
  end
  for _, new in ipairs(part.rolls) do
    add_roll(owner, new, stay_ms)
  end
  for _, each in ipairs(part.indexed) do
    if put_until(owner.keys[each.key], each.value, each.expires_at) then
      store.list(owner.index, owner.keys[each.key])
    end
    if each.expires_at == "0" then
      store.review_within(owner.unmigrated, owner.id, part.migrate_within_ms)
    end
  end
end

return archive
