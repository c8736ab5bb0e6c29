-- A vendor's prices. Python cannot know whose list a transaction needs, nor for which definitions, so
-- the first run asks for them and the next has them.

local constants = require("constants")
local entry = require("runtime.entry")
local peek = require("exchange.peek")
local refusal = require("runtime.refusal")
local request = require("runtime.request")

local prices = {}

function prices.require_vendor(peeked)
  peek.require_owner(peeked)
  if not peeked.vendor then
    refusal.raise("NOT_TRADED", "'%s' is not a vendor", peeked.owner)
  end
end

-- Returns as much of the price list as this call has.
function prices.known(peeked)
  local list = request.content.vendor
  return list and list.id == peeked.vendor and list or { offers = {} }
end

-- Returns the price list, with an offer or `false` for the definition of each of these items.
function prices.list(peeked, goods)
  local list, missing = prices.known(peeked), {}
  for _, item in ipairs(goods) do
    missing[#missing + 1] = list.offers[item.definition] == nil and item.definition or nil
  end
  if missing[1] then
    entry.interrupt("prices", { vendor = peeked.vendor, definitions = missing })
  end
  return list
end

function prices.not_traded(peeked, verb, definition)
  return refusal.new("NOT_TRADED", "'%s' does not %s '%s'", peeked.owner, verb, definition)
end

-- Returns a price for one of the item, scaled by the offer's attribute and then rounded by `round`.
function prices.scaled(price, offer, item, round)
  local scaling = offer.scales_with
  local text = scaling and item.attributes and item.attributes[scaling.attribute]
  local value = text and tonumber(text:match("^[in](.*)") or "")
  return value and value < scaling.full and round(price * math.max(value, 0) / scaling.full) or price
end

-- A bill is a list of { definition, count }, one for each currency, and has their `total`.
function prices.new_bill()
  return { total = 0 }
end

function prices.charge(bill, currency, amount)
  bill.total = bill.total + amount
  for _, money in ipairs(bill) do
    if money.definition == currency then
      money.count = money.count + amount
      return
    end
  end
  bill[#bill + 1] = amount > 0 and { definition = currency, count = amount } or nil
end

function prices.agree(bill, expected, result)
  if bill.total > constants.EXACT_INTEGER then
    refusal.raise("LIMIT_EXCEEDED", "the total price passes 2^53")
  elseif expected and expected ~= bill.total then
    refusal.raise("PRICE_CHANGED", "the price is %d, not %d", bill.total, expected)
  end
  result.price = bill.total
end

return prices
