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

-- Returns what `work` returns, or nil and its refusal. Any other error passes through.
function refusal.catch(work, ...)
  local succeeded, value = pcall(work, ...)
  if succeeded then
    return value
  elseif type(value) == "table" and value.reason then
    return nil, value
  end
  error(value, 0)
end

-- Runs `work`, and adds to any refusal the operation at fault. `number` counts from 1.
function refusal.blaming(number, work, ...)
  local _, refused = refusal.catch(work, ...)
  if refused then
    refused.operation = number - 1
    error(refused)
  end
end

return refusal
