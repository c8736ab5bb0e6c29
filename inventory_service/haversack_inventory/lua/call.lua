-- What is true of the call in progress: the time, the content that Python passed in, and the work done.
-- Module state outlives a call, so every function starts with `call.begin`.

local constants = require("constants")
local refusal = require("refusal")
local settings = require("settings")
local store = require("state.store")

local call = {}

-- A light call runs at once, but may do only a little. It ends with this, and comes again in its turn.
local HEAVY = { reply = { "heavy" } }

-- `args` are as scripts.py sends them. Returns the request.
function call.begin(args)
  call.settings = settings.unpack(args[1])
  call.content = cmsgpack.unpack(args[2])
  call.nonce = args[3]
  call.caller = args[4] ~= "" and args[4] or nil
  call.is_light = args[5] ~= ""
  call.too_late_at_ms = tonumber(args[6])
  call.work_limit = call.is_light and constants.WORK_IN_LIGHT_CALL or constants.WORK_IN_TRANSACTION
  call.now_ms = store.now_ms()
  call.created = 0
  call.cargo = 0
  call.work = 0
  call.searching = 0
  call.must_finish = false
  call.may_stop_searching = false
  local request = cmsgpack.unpack(args[7])
  if request.once_key and request.deadline_ms and request.deadline_ms < call.now_ms then
    call.too_late_at_ms = nil -- A redelivery that is past its own deadline is told so.
  end
  return request
end

-- Redis serves nobody else while a script runs, so every loop pays for its work. A unit is about a
-- microsecond on a small server.
function call.spend(units)
  call.work = call.work + units
  if call.work <= call.work_limit then
    return
  elseif call.is_light then
    error(HEAVY)
  elseif not call.must_finish then
    refusal.raise(
      "LIMIT_EXCEEDED",
      "the transaction passes the work limit: it reads, searches or moves too much at once"
    )
  end
end

-- Whether a reply of this size must wait for a heavy call. Redis holds replies until they are read.
function call.is_too_large(bytes)
  return call.is_light and bytes > constants.LARGE_BYTES
end

function call.answer_with(bytes)
  if call.is_too_large(bytes) then
    error(HEAVY)
  end
end

-- Work that goes into looking rather than changing, which a caller that must finish can cut short.
function call.spend_searching(units)
  call.searching = call.searching + units
  call.spend(units)
end

-- What may overflow is never refused for the work that it takes: it stops searching instead.
function call.has_searched_enough()
  return call.may_stop_searching and call.searching > constants.WORK_IN_SEARCH
end

-- Bounds what new stacks carry, which the work limit cannot do for those that may overflow.
function call.add_cargo(bytes)
  call.cargo = call.cargo + bytes
  if call.cargo > constants.CARGO_BYTES then
    local message = "the stacks that a transaction creates may carry %d bytes of attributes and reservations"
    refusal.raise("LIMIT_EXCEEDED", message, constants.CARGO_BYTES)
  end
end

function call.new_item_id()
  call.created = call.created + 1
  if call.created > constants.CREATED_IN_TRANSACTION then
    refusal.raise(
      "LIMIT_EXCEEDED",
      "a transaction may create at most %d stacks",
      constants.CREATED_IN_TRANSACTION
    )
  end
  return ("%s%x"):format(call.nonce, call.created)
end

-- The moment that lies `duration_ms` ahead. No duration means never.
function call.after(duration_ms)
  return duration_ms and duration_ms > 0 and call.now_ms + duration_ms or nil
end

return call
