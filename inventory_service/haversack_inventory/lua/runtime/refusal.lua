-- A refusal is a table with a reason from errors.proto. Raising one unwinds to `catch`, and since
-- nothing is written before the commit, there is nothing to undo.

local refusal = {}

function refusal.new(reason, message, ...)
  return { reason = reason, message = message:format(...) }
end

function refusal.raise(reason, message, ...)
  error(refusal.new(reason, message, ...))
end

function refusal.raise_if(objection)
  if objection then
    error(objection)
  end
end

-- Whether what has been raised is a refusal.
function refusal.is(raised)
  return type(raised) == "table" and raised.reason ~= nil
end

-- Returns what `work` returns, or nil and its refusal. Any other error passes through.
function refusal.catch(work, ...)
  local succeeded, value = pcall(work, ...)
  if succeeded then
    return value
  elseif refusal.is(value) then
    return nil, value
  end
  error(value, 0)
end

-- Runs `work`, and adds to any refusal the operation at fault. `number` counts from 1.
function refusal.blaming(number, work, ...)
  local succeeded, raised = pcall(work, ...)
  if not succeeded then
    if refusal.is(raised) then
      raised.operation = number - 1
    end
    error(raised, 0)
  end
end

return refusal
