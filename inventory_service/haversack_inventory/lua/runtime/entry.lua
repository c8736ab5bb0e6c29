-- Wraps each file in functions/: begins the request and the budget, and makes a reply of any refusal.
-- A reply is a list that starts with a word:
--
--   answered, replayed   the answer follows: an outcome, or { refusal }
--   refit                an owner follows another catalog version; see upkeep/refit.lua
--   restock              a vendor's stock is due to return; see upkeep/restock.lua
--   prices               a vendor's prices are needed; see exchange/prices.lua
--   locked               an owner is in the middle of an exchange; see functions/prepare.lua
--   again                upkeep did one chunk and has more to do
--   heavy                a light call would do too much; see budget.lua
--
-- Some functions add their own. After the last six, Python calls again.

local budget = require("runtime.budget")
local refusal = require("runtime.refusal")
local request = require("runtime.request")

local entry = {}

entry.DONE = { "answered", "\128" } -- An empty map.

-- Ends the call at once with one of those replies.
function entry.interrupt(word, details)
  error({ reply = { word, cmsgpack.pack(details or {}) } })
end

-- Returns the Redis function for `work`, which gets the keys, the request's body and any further arguments,
-- and returns the reply. `begin` is one of request.lua's, if not the usual one.
function entry.wrap(work, begin)
  begin = begin or request.begin
  return function(keys, args, slice)
    local body = begin(args, slice or {})
    budget.begin(request.is_light)
    local finished, outcome = pcall(work, keys, body, unpack(args, 8))
    if finished then
      return outcome
    elseif refusal.is(outcome) then
      return { "answered", cmsgpack.pack({ refusal = outcome }) }
    elseif type(outcome) == "table" and outcome.reply then
      return outcome.reply
    end
    error(outcome, 0)
  end
end

return entry
