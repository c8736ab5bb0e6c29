-- What one call may use: work, new stacks, the attribute bytes on them, and the size of its reply.
-- Redis serves nobody else while a script runs, so every loop pays for its work. A unit of work is about a
-- microsecond on a small server.
--
-- A light call has a small budget. Past it, the call ends with the reply "heavy", having written nothing
-- more, and Python sends it again in heavy work's turn. Any other call is refused past its budget.

local constants = require("constants")
local refusal = require("runtime.refusal")

local budget = {}

local HEAVY = { reply = { "heavy" } }

local is_light, work_limit, must_finish, may_stop_searching
local work, searching, new_stacks, attribute_bytes -- Used so far. `searching` is a part of `work`.

-- Starts a call's budget. Module state outlives a call, so this sets all of it.
function budget.begin(light)
  is_light = light
  work_limit = light and constants.WORK_IN_LIGHT_CALL or constants.WORK_IN_TRANSACTION
  must_finish, may_stop_searching = false, false
  work, searching, new_stacks, attribute_bytes = 0, 0, 0, 0
end

-- Returns the work, the new stacks and the attribute bytes used so far.
function budget.used()
  return work, new_stacks, attribute_bytes
end

-- Goes on from what an earlier step of an exchange used, so that a cluster has one primary's limits.
function budget.resume(used_work, used_stacks, used_bytes)
  work, new_stacks, attribute_bytes = used_work, used_stacks, used_bytes
end

-- Pays for work. Past the limit, it ends a light call and refuses any other.
function budget.spend(units)
  work = work + units
  if work <= work_limit then
    return
  elseif is_light then
    error(HEAVY)
  elseif not must_finish then
    local share = math.floor(100 * searching / work + 0.5)
    local advice = share > 50 and "name fewer containers, or give a count"
      or "move or change fewer items at once"
    local message = "the transaction passes the work limit, with %d%% spent on reading and searching items, and "
      .. "%d%% on changing them: %s"
    refusal.raise("LIMIT_EXCEEDED", message, share, 100 - share, advice)
  end
end

-- Pays for work that reads or searches, and changes nothing.
function budget.spend_searching(units)
  searching, work = searching + units, work + units
  if work > work_limit then
    budget.spend(0)
  end
end

-- Returns the work so far that was not searching.
function budget.spent_on_changes()
  return work - searching
end

-- From here on, work is counted but refuses nothing. A light call still ends at its limit.
function budget.waive_work_limit()
  must_finish = true
end

-- Starts one owner's side of a transaction: the work limit applies, and searching counts from 0, because
-- earlier searches are no reason to stop looking for room in this owner.
function budget.begin_side()
  must_finish, searching = false, 0
end

-- Forgets the work so far, so that a chunk of upkeep is not charged to the transaction that found it due.
function budget.reset_work()
  must_finish, work, searching = false, 0, 0
end

-- Starts a landing, and returns what `end_landing` needs. One that may overflow stops searching when it has
-- searched enough. If its items are new, as loot is, the work limit does not refuse it.
function budget.begin_landing(may_overflow, is_new)
  local had_to_finish = must_finish
  must_finish, may_stop_searching = had_to_finish or (may_overflow and is_new), may_overflow
  return had_to_finish
end

function budget.end_landing(had_to_finish)
  must_finish, may_stop_searching = had_to_finish, false
end

-- Whether the landing in progress should stop looking for room, and overflow.
function budget.has_searched_enough()
  return may_stop_searching and searching > constants.WORK_IN_SEARCH
end

-- Counts a new stack, and returns its number in the transaction.
function budget.count_new_stack()
  new_stacks = new_stacks + 1
  if new_stacks > constants.CREATED_IN_TRANSACTION then
    refusal.raise(
      "LIMIT_EXCEEDED",
      "a transaction may create at most %d stacks",
      constants.CREATED_IN_TRANSACTION
    )
  end
  return new_stacks
end

-- Counts the attributes and reservations of a new stack. They have a limit of their own, because the work
-- limit does not bound new stacks that may overflow.
function budget.spend_attribute_bytes(bytes)
  attribute_bytes = attribute_bytes + bytes
  if attribute_bytes > constants.ATTRIBUTE_BYTES_IN_TRANSACTION then
    local message = "the stacks that a transaction creates may carry %d bytes of attributes and reservations"
    refusal.raise("LIMIT_EXCEEDED", message, constants.ATTRIBUTE_BYTES_IN_TRANSACTION)
  end
end

-- Refuses unless this many attribute bytes are left, and spends none.
function budget.require_attribute_bytes(bytes)
  budget.spend_attribute_bytes(bytes)
  attribute_bytes = attribute_bytes - bytes
end

function budget.waive_attribute_limit()
  attribute_bytes = -math.huge
end

-- Whether a reply of this size is too large for a light call. Redis holds replies until they are read.
function budget.is_reply_too_large(bytes)
  return is_light and bytes > constants.LARGE_BYTES
end

-- Ends a light call if its reply would be too large.
function budget.require_reply_bytes(bytes)
  if budget.is_reply_too_large(bytes) then
    error(HEAVY)
  end
end

return budget
