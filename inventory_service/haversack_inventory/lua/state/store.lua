-- The only Lua that calls Redis. `keys` is one owner's OwnerKeys; see storage/keys.py.

local store = {}

-- Lua's `unpack` fails at 8,000 values. Even, so that field and value stay together.
local ARGUMENTS_AT_ONCE = 2000
local LARGEST_LOGGED_DELTA = 64 * 1024

local function digits(number)
  return ("%d"):format(number)
end

-- Sends a command once for each slice of its arguments.
local function in_slices(command, key, arguments)
  for first = 1, #arguments, ARGUMENTS_AT_ONCE do
    local last = first + ARGUMENTS_AT_ONCE - 1
    redis.call(command, key, unpack(arguments, first, last < #arguments and last or #arguments))
  end
end

local function with_scores(entries)
  local scored = { nil, nil, nil, nil }
  for position = 1, #entries do
    scored[2 * position - 1], scored[2 * position] = "0", entries[position]
  end
  return scored
end

-- Publishes on the channel named after the owner's first key. Errors are ignored: an ACL may forbid
-- publishing, which must not fail a commit that is already written.
local function publish(keys, message)
  redis.pcall("SPUBLISH", keys.records, message)
end

function store.owner_keys(declared, first)
  return {
    records = declared[first],
    index = declared[first + 1],
    log = declared[first + 2],
    history = declared[first + 3],
    lock = declared[first + 4],
    flags = declared[first + 5],
    export = declared[first + 6],
  }
end

function store.owner_id(keys)
  return keys.records:sub(keys.records:find("{", 1, true) + 1, -2)
end

function store.now_ms()
  local time = redis.call("TIME")
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

function store.record(keys, field)
  return redis.call("HGET", keys.records, field)
end

-- Returns the records of these fields in order, with `false` for each that is absent.
function store.records(keys, fields)
  if #fields <= ARGUMENTS_AT_ONCE then
    return fields[1] and redis.call("HMGET", keys.records, unpack(fields)) or {}
  end
  local records = {}
  for first = 1, #fields, ARGUMENTS_AT_ONCE do
    local some = { unpack(fields, first, math.min(first + ARGUMENTS_AT_ONCE - 1, #fields)) }
    for _, record in ipairs(store.records(keys, some)) do
      records[#records + 1] = record
    end
  end
  return records
end

function store.all_records(keys)
  return redis.call("HGETALL", keys.records)
end

function store.all_fields(keys)
  return redis.call("HKEYS", keys.records)
end

function store.index_range(keys, range, limit)
  if limit then
    return redis.call("ZRANGE", keys.index, range.min, range.max, "BYLEX", "LIMIT", "0", digits(limit))
  end
  return redis.call("ZRANGE", keys.index, range.min, range.max, "BYLEX")
end

function store.whole_index(keys)
  return redis.call("ZRANGE", keys.index, "0", "-1")
end

function store.count_entries(index_key)
  return redis.call("ZCARD", index_key)
end

function store.last_deltas(keys, count)
  return redis.call("LRANGE", keys.log, digits(-count), "-1")
end

-- Returns the last history entry and its id, or nil.
function store.last_history(keys)
  local last = redis.call("XREVRANGE", keys.history, "+", "-", "COUNT", "1")[1]
  return last and last[2][2], last and last[1]
end

function store.receipt(key)
  return redis.call("GET", key)
end

-- With a ledger, the history is an outbox: the archiver finds it by its flag, and alone trims it.
local function write_history(writes, settings)
  local key = writes.keys.history
  if writes.erase_history then
    redis.call("UNLINK", key)
  elseif writes.history and settings.has_ledger then
    local id = redis.call("XADD", key, "*", "c", writes.history)
    if redis.call("ZADD", writes.keys.flags, "LT", id:match("%d+"), store.owner_id(writes.keys)) == 1 then
      redis.call("PERSIST", key) -- It may have an expiry from a time without a ledger.
    end
  elseif writes.history then
    local id = redis.call("XADD", key, "MAXLEN", settings.digits.history_length, "*", "c", writes.history)
    redis.call("XTRIM", key, "MINID", digits(math.max(id:match("%d+") - settings.history_ms, 0)))
    redis.call("PEXPIRE", key, settings.digits.history_ms)
  end
end

-- Sets or clears the expiry of an owner's keys. No script runs when Redis expires a key, so the records outlast
-- the owner until a call opens them and writes the ending: with no ledger, for as long as history is kept.
local function write_lifetime(keys, expires_at_ms, settings)
  if expires_at_ms and not settings.has_ledger then
    redis.call("PEXPIREAT", keys.records, digits(expires_at_ms + settings.history_ms))
  else
    redis.call("PERSIST", keys.records)
  end
  if expires_at_ms then
    redis.call("PEXPIREAT", keys.index, digits(expires_at_ms))
  else
    redis.call("PERSIST", keys.index)
  end
end

-- Appends a delta to the log. Trimming and renewing cost more than that, so each is done in steps: the log may
-- be a quarter longer than its settings say, and last a quarter longer.
local function write_log(key, delta, request)
  local settings, slice = request.settings, request.slice
  local length = redis.call("RPUSH", key, delta)
  if length > settings.log_length * 1.25 then
    redis.call("LTRIM", key, settings.digits.log_start, "-1")
  end
  if not slice.log_expiry then
    local step_ms = math.ceil(settings.log_ms / 4)
    slice.log_expiry = digits(math.ceil((request.now_ms + settings.log_ms) / step_ms) * step_ms)
  end
  redis.call("PEXPIREAT", key, slice.log_expiry, length == 1 and "NX" or "GT")
end

local function write_owner(writes, request)
  local keys = writes.keys
  if writes.history or writes.erase_history then
    write_history(writes, request.settings)
  end
  if writes.erase then
    redis.call("UNLINK", keys.records, keys.index, keys.log)
    return
  end
  -- Additions go first: a key that empties while its slot migrates cannot be written again.
  if writes.set then
    in_slices("HSET", keys.records, writes.set)
  end
  if writes.delete then
    in_slices("HDEL", keys.records, writes.delete)
  end
  if writes.whole_index then
    redis.call("RENAME", writes.whole_index, keys.index)
  end
  if writes.index_add then
    in_slices("ZADD", keys.index, with_scores(writes.index_add))
  end
  if writes.index_remove then
    in_slices("ZREM", keys.index, writes.index_remove)
  end
  if writes.lifetime then
    write_lifetime(keys, writes.lifetime.expires_at_ms, request.settings)
  end
  if writes.created or (writes.delta and #writes.delta > LARGEST_LOGGED_DELTA) then
    redis.call("UNLINK", keys.log) -- The log has no holes, so a watcher that missed this gets a snapshot.
  elseif writes.delta then
    write_log(keys.log, writes.delta, request)
  end
end

-- Writes the write sets and any receipt, and then publishes. No other code changes an owner. Redis does not
-- roll back, so all that can fail must come before this. What an export must not see goes through export.lua.
function store.commit(write_sets, request, receipt_key, receipt)
  for position = 1, #write_sets do
    write_owner(write_sets[position], request)
  end
  if receipt_key then
    redis.call("SET", receipt_key, receipt, "PX", request.settings.digits.receipt_ms)
  end
  for position = 1, #write_sets do
    local writes = write_sets[position]
    if writes.delta or writes.erase or writes.created then
      publish(writes.keys, writes.delta or "") -- An empty message tells watchers to look again.
    end
  end
end

-- An export's hash; see export.lua.

function store.export_field(key, field)
  return redis.call("HGET", key, field)
end

function store.has_export_field(key, field)
  return redis.call("HEXISTS", key, field) == 1
end

function store.put_export_field(key, field, value)
  redis.call("HSET", key, field, value)
end

function store.next_export_number(key, field)
  return digits(redis.call("HINCRBY", key, field, "1"))
end

function store.keep_export(key, duration_ms)
  redis.call("PEXPIRE", key, digits(duration_ms))
end

function store.delete_export(key)
  redis.call("UNLINK", key)
end

-- The rest serves an exchange on a cluster.

function store.is_locked(keys)
  return redis.call("EXISTS", keys.lock) == 1
end

-- Stores a prepared exchange as the owner's lock. It also suspends the owner's lifetime, because the
-- counterparty may give it something before the exchange is finished.
function store.lock(keys, pending)
  local fields = {}
  for field, value in pairs(pending) do
    table.insert(fields, field)
    table.insert(fields, value)
  end
  redis.call("HSET", keys.lock, unpack(fields))
  write_lifetime(keys, nil)
end

-- Returns the attempt, its request's fingerprint and its writes; or `false`.
function store.pending(keys)
  return unpack(redis.call("HMGET", keys.lock, "attempt", "fingerprint", "writes"))
end

function store.unlock(keys, expires_at_ms, settings)
  redis.call("DEL", keys.lock)
  if expires_at_ms then
    write_lifetime(keys, expires_at_ms, settings)
  end
end

function store.verdict(key)
  local verdict, answer, after_cut = unpack(redis.call("HMGET", key, "verdict", "answer", "after_cut"))
  return verdict and { verdict = verdict, answer = answer, after_cut = after_cut or nil }
end

-- Stores a verdict with no expiry, because the actor may take any time to finish.
function store.put_verdict(key, decided, actor, deadline_ms)
  redis.call("HSET", key, "verdict", decided.verdict, "answer", decided.answer)
  redis.call("HSET", key, "actor", actor, "deadline_ms", digits(deadline_ms))
  if decided.after_cut then
    redis.call("HSET", key, "after_cut", decided.after_cut)
  end
end

-- Lets a verdict expire after its deadline. Until then, only it keeps a repeated proposal from applying.
function store.expire_verdict(key, now_ms, settings)
  local deadline_ms = redis.call("HGET", key, "deadline_ms")
  if deadline_ms then
    redis.call("PEXPIREAT", key, digits(math.max(now_ms, tonumber(deadline_ms)) + settings.verdict_ms), "NX")
  end
end

return store
