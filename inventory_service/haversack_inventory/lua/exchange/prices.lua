-- A vendor's prices. Python cannot know whose list a transaction needs, nor for which definitions, so
-- the first run asks for them and the next has them.

local constants = require("constants")
local entry = require("runtime.entry")
local peek = require("exchange.peek")
local refusal = require("runtime.refusal")
local request = require("runtime.request")

local prices = {}

-- Returns the price list, with an offer or `false` for each of these definitions.
function prices.list(peeked, definitions)
  peek.require_owner(peeked)
  if not peeked.vendor then
    refusal.raise("NOT_TRADED", "'%s' is not a vendor", peeked.owner)
  end
  local list = request.content.vendor
  for _, definition in ipairs(definitions) do
    if not list or list.id ~= peeked.vendor or list.offers[definition] == nil then
      entry.interrupt("prices", { vendor = peeked.vendor, definitions = definitions })
    end
  end
  return list
end

-- Returns the offer for a definition, or refuses if it lacks that `side`: "buy_price" or "sell_price".
function prices.offer(peeked, list, definition, side)
  local offer = list.offers[definition]
  if not offer or not offer[side] then
    refusal.raise(
      "NOT_TRADED",
      "'%s' does not %s '%s'",
      peeked.owner,
      side == "buy_price" and "sell" or "buy",
      definition
    )
  end
  return offer
end

function prices.agree(total, expected, result)
  if total > constants.EXACT_INTEGER then
    refusal.raise("LIMIT_EXCEEDED", "the total price passes 2^53")
  elseif expected and expected ~= total then
    refusal.raise("PRICE_CHANGED", "the price is %d, not %d", total, expected)
  end
  result.price = total
end

return prices
