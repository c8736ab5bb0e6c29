-- What is true of the call in progress. entry.lua begins it, and after that it is only read.
--
--   settings         the service's, from settings.lua
--   content          the entries of the catalog that Python passed in; shared with other calls
--   catalog          their version
--   nonce            random text, from which this call's item, commit and attempt ids are made
--   caller           the name that history records, or nil
--   slice            what the calls of one script share, since nothing else runs between them
--   now_ms           Redis's clock when the script began
--   too_late_at_ms   when a missing receipt stops proving that the request is new, or nil
--   is_light         whether the call runs outside heavy work's turn; see budget.lua
--
-- What a function is asked to do, such as a transaction, is the request's `body`, passed as an argument.

local settings = require("runtime.settings")
local shared = require("shared")
local store = require("state.store")

local request = {}

-- Gives each definition that a part of the body names its present id.
local function follow_renames(part, renames)
  for key, value in pairs(part) do
    if key == "definition" then
      part[key] = renames[value] or value
    elseif type(value) == "table" and key ~= "attributes" and key ~= "set" then
      follow_renames(value, renames)
    end
  end
end

-- Sets every field, because module state outlives a call, and returns the body.
-- `args` are as storage/library.py sends them.
function request.begin(args, slice)
  slice.now_ms = slice.now_ms or store.now_ms()
  request.slice, request.now_ms = slice, slice.now_ms
  request.settings = settings.unpack(args[1])
  request.content = shared.unpack(args[2])
  request.catalog = request.content.version
  request.nonce = args[3]
  request.caller = args[4] ~= "" and args[4] or nil
  request.is_light = args[5] ~= ""
  request.too_late_at_ms = args[6] ~= "" and tonumber(args[6]) or nil
  local body = cmsgpack.unpack(args[7])
  if request.content.renames then
    follow_renames(body, request.content.renames)
  end
  if body.on_behalf_of then
    request.caller = body.on_behalf_of .. " via " .. (request.caller or "an unnamed caller")
  end
  if body.once_key and body.deadline_ms and body.deadline_ms < request.now_ms then
    request.too_late_at_ms = nil -- A redelivery past its own deadline gets TOO_LATE, not REPEAT_TOO_LATE.
  end
  return body
end

-- Like `begin`, for a body that is an exchange's proposal. Any process may send one, so the caller and the
-- catalog version are the proposal's and not the sender's.
function request.begin_from_proposal(args, slice)
  local proposal = request.begin(args, slice)
  request.caller, request.catalog = proposal.caller, proposal.catalog
  return proposal
end

-- Returns the time `duration_ms` from now, or nil (never) for no duration or 0.
function request.after(duration_ms)
  return duration_ms and duration_ms > 0 and request.now_ms + duration_ms or nil
end

-- Returns when the present period ends. Periods count from 1970. Without a length it never does: nil.
function request.end_of_period(period_ms)
  return period_ms and (math.floor(request.now_ms / period_ms) + 1) * period_ms
end

return request
