-- With archive.lua and outbox.lua, the only module that calls Redis. Redis does not roll back, so each function that
-- uses them makes all its checks before its first write.
local constants = require("constants")

local TRIMMED_AT_ONCE = "100"
-- An index outlasts its members by up to this part of their lifetime, so that few calls have to extend it.
local INDEX_SLACK, MOST_INDEX_SLACK_MS = 1 / 16, 60000

local FORMAT = tostring(constants.FORMAT)

local store = { NO_EXPIRY = -1 }

local now_us, now_ms

local function whole(number)
  return string.format("%d", number)
end

-- Reads the clock, once for all the calls of a script. Each call gets a microsecond of its own, which keeps
-- their rolls in order.
function store.begin(slice)
  if slice.now_us then
    slice.now_us = slice.now_us + 1
  else
    local time = redis.call("TIME")
    slice.now_us = time[1] * 1000000 + time[2]
  end
  now_us, now_ms = slice.now_us, math.floor(slice.now_us / 1000)
end

function store.now_us()
  return now_us
end

function store.now_ms()
  return now_ms
end

function store.get_all(...)
  return unpack(redis.call("MGET", ...))
end

function store.get(key)
  return redis.call("GET", key)
end

function store.exists(key)
  return redis.call("EXISTS", key) == 1
end

-- With no lifetime it is kept for ever.
function store.put(key, value, lifetime_ms)
  if lifetime_ms then
    redis.call("SET", key, value, "PXAT", whole(now_ms + lifetime_ms))
  else
    redis.call("SET", key, value)
  end
end

function store.delete(key)
  redis.call("DEL", key)
end

-- In Unix milliseconds.
function store.expiry_of(key)
  return redis.call("PEXPIRETIME", key)
end

local function drop_expired(expiries, twin)
  local expired =
    redis.call("ZRANGE", expiries, "0", whole(now_ms - 1), "BYSCORE", "LIMIT", "0", TRIMMED_AT_ONCE)
  if expired[1] then
    redis.call("ZREM", expiries, unpack(expired))
    if twin then
      redis.call("ZREM", twin, unpack(expired))
    end
  end
end

local function set_expiry(key, at)
  if at == "inf" then
    redis.call("PERSIST", key)
  else
    redis.call("PEXPIREAT", key, at)
  end
end

local function slack_for(expires_at_ms)
  return math.min((expires_at_ms - now_ms) * INDEX_SLACK, MOST_INDEX_SLACK_MS)
end

-- `expiries` scores its members by when they expire. This drops some that have, from it and from its
-- `twin` if there is one, and lets both go with their last member, or with `has_slack` a little later.
local function trim(expiries, twin, has_slack)
  drop_expired(expiries, twin)
  local last = redis.call("ZRANGE", expiries, "-1", "-1", "WITHSCORES")[2]
  if last then
    last = last == "inf" and last or whole(last + (has_slack and slack_for(tonumber(last)) or 0))
    set_expiry(expiries, last)
    if twin then
      set_expiry(twin, last)
    end
  end
end

local function trim_index(index)
  trim(index, nil, true)
end

-- Makes an index last until then, at least.
local function keep_index(index, expires_at_ms)
  if store.expiry_of(index) < expires_at_ms then
    trim_index(index)
  else
    drop_expired(index)
  end
end

-- A key's name in the index, which leaves out the start that all of the owner's keys share.
local function name_in(index, key)
  return string.sub(key, #index - #"index" + 1)
end

-- Lists a key that has just been written in its owner's index.
function store.list(index, key)
  local expiry = store.expiry_of(key)
  redis.call("ZADD", index, expiry == store.NO_EXPIRY and "inf" or whole(expiry), name_in(index, key))
  trim_index(index)
end

-- Stores a receipt under one key or two, each with its lifetime, and lists them in the owner's index.
function store.put_receipt(index, receipt, key, lifetime_ms, other_key, other_lifetime_ms)
  local expiry = whole(now_ms + lifetime_ms)
  redis.call("SET", key, receipt, "PXAT", expiry)
  if other_key then
    local other_expiry = whole(now_ms + other_lifetime_ms)
    redis.call("SET", other_key, receipt, "PXAT", other_expiry)
    redis.call("ZADD", index, expiry, name_in(index, key), other_expiry, name_in(index, other_key))
  else
    redis.call("ZADD", index, expiry, name_in(index, key))
  end
  keep_index(index, now_ms + math.max(lifetime_ms, other_key and other_lifetime_ms or 0))
end

-- Keeps the index, by which an owner is found, for as long as the ledger has recent rolls of that owner.
function store.list_recent_rolls(index, expires_at_ms)
  if (tonumber(redis.call("ZSCORE", index, "rolls")) or 0) < expires_at_ms then
    expires_at_ms = math.floor(expires_at_ms + slack_for(expires_at_ms))
    redis.call("ZADD", index, whole(expires_at_ms), "rolls")
    trim_index(index)
  end
end

function store.unlist(index, key)
  redis.call("ZREM", index, name_in(index, key))
  trim_index(index)
end

-- Sets a review, unless one is due sooner.
function store.review_within(reviews, owner, wait_ms)
  redis.call("ZADD", reviews, "LT", whole(now_ms + wait_ms), owner)
end

function store.review_again(reviews, owner, at_ms, least_wait_ms, most_wait_ms)
  local wait_ms = math.max(least_wait_ms, math.min(at_ms - now_ms, most_wait_ms))
  redis.call("ZADD", reviews, whole(now_ms + wait_ms), owner)
end

function store.cancel_review(reviews, owner)
  redis.call("ZREM", reviews, owner)
end

function store.misses(pity_key, counter)
  return redis.call("HGET", pity_key, counter) or "0"
end

function store.has_counters(pity_key, counters)
  for counter, misses in pairs(counters) do
    if store.misses(pity_key, counter) ~= misses then
      return false
    end
  end
  return true
end

function store.counters(pity_key)
  return redis.call("HGETALL", pity_key)
end

function store.counter_count(pity_key)
  return redis.call("HLEN", pity_key)
end

-- Pity has no expiry, so the step that starts it also starts the player's reviews, which go on for as long
-- as it has any.
function store.set_counters(player, counters)
  for counter, misses in pairs(counters) do
    if misses == "0" then
      redis.call("HDEL", player.pity, counter)
    else
      redis.call("HSET", player.pity, counter, misses)
    end
  end
  if next(counters) then
    redis.call("ZADD", player.pity_reviews, "NX", whole(now_ms), player.id)
  end
end

-- Names the keys of one roll, and its entry among the bucket's pending ones.
function store.roll(keys, id, owner)
  return {
    id = id,
    pending_entry = id .. ":" .. owner,
    record = keys[1],
    answer = keys[2],
    pending_roll = keys[3],
    pity = keys[4],
    log = keys[5],
    expiries = keys[6],
    pending = keys[7],
    doubts = keys[8],
  }
end

-- When the roll was recorded, in microseconds and as text, or false if it is not pending.
function store.pending_since(roll)
  return redis.call("HEXISTS", roll.record, "delivery") == 1 and redis.call("HGET", roll.record, "at_us")
end

-- Returns false for a roll that is not there.
function store.read(roll)
  local stored = redis.call("HMGET", roll.record, "format", "at_us", "roll", "stacks", "delivery")
  if not stored[1] then
    return false
  end
  stored[6] = redis.call("GET", roll.answer)
  return stored
end

-- The log is ordered by its entries' text, which starts with the time.
local function log_entry(roll, at_us)
  return at_us .. ":" .. roll.id
end

-- `new` has the roll's body, stacks, delivery and has_player.
function store.record(roll, new, at_us)
  local at = whole(at_us)
  local entry = log_entry(roll, at)
  local fields = { "roll", new.body, "stacks", new.stacks, "delivery", new.delivery }
  redis.call("HSET", roll.record, "format", FORMAT, "at_us", at, unpack(fields))
  redis.call("ZADD", roll.pending, whole(at_us / 1000), roll.pending_entry)
  redis.call("ZADD", roll.log, "0", entry)
  redis.call("ZADD", roll.expiries, "inf", entry)
  redis.call("PERSIST", roll.log)
  redis.call("PERSIST", roll.expiries)
  if new.has_player then
    redis.call("SET", roll.pending_roll, roll.id)
  end
end

function store.end_pending(roll)
  redis.call("ZREM", roll.pending, roll.pending_entry)
  if redis.call("GET", roll.pending_roll) == roll.id then
    redis.call("DEL", roll.pending_roll)
  end
end

-- Stores a roll's final body. Records expire by themselves, and the log is trimmed afterwards.
function store.close(roll, at_us, body, expires_at_ms, in_doubt)
  local expires_at = whole(expires_at_ms)
  redis.call("HSET", roll.record, "roll", body)
  redis.call("HDEL", roll.record, "delivery")
  redis.call("ZADD", roll.expiries, expires_at, log_entry(roll, at_us))
  redis.call("PEXPIREAT", roll.record, expires_at)
  trim(roll.expiries, roll.log)
  if in_doubt then
    redis.call("ZADD", roll.doubts, expires_at, roll.pending_entry)
    trim(roll.doubts)
  end
end

-- Returns whether the roll was in doubt.
function store.end_doubt(roll)
  return redis.call("ZREM", roll.doubts, roll.pending_entry) == 1
end

function store.shorten(roll, expires_at_ms)
  if store.expiry_of(roll.record) > expires_at_ms then
    local entry = log_entry(roll, redis.call("HGET", roll.record, "at_us"))
    redis.call("ZADD", roll.expiries, whole(expires_at_ms), entry)
    redis.call("PEXPIREAT", roll.record, whole(expires_at_ms))
    trim(roll.expiries, roll.log)
  end
end

-- Returns entries that are this old, and moves them to the back so that replicas share the work.
function store.take_overdue(pending_key, age_ms, most)
  local overdue =
    redis.call("ZRANGE", pending_key, 0, whole(now_ms - age_ms), "BYSCORE", "LIMIT", 0, whole(most))
  for _, entry in ipairs(overdue) do
    redis.call("ZADD", pending_key, whole(now_ms), entry)
  end
  return overdue
end

return store
