-- sell: gives up goods and receives the counterparty's price.
-- Inputs:  lot, expected_price, to
-- Refuses: NOT_TRADED, PRICE_CHANGED, NOT_ENOUGH, ITEM_BOUND, NOT_EMPTY, and whatever keeps the
--          proceeds from landing
-- Effect:  the goods leave first, so the proceeds may use their place. A vendor that resells stocks
--          them as far as it has room; the rest are destroyed.

local consume = require("rules.consume")
local half = require("exchange.half")
local landing = require("rules.landing")
local lots = require("rules.lots")
local permission = require("exchange.permission")
local prices = require("exchange.prices")

-- Returns the portions to sell. A search by tag or container passes over what the vendor does not buy.
local function select_goods(copy, lot, list)
  local is_filled = consume.spare_filled_bags(copy)
  return lots.select(copy, lot, function(item)
    local offer = list.offers[item.definition]
    local is_unwanted = (lot.tag or lot.container) and not (offer and offer.sell_price)
    return is_unwanted or is_filled(item) or permission.binding(copy, item, {})
  end)
end

return function(copy, op, result, context)
  prices.list(context.peeked, {})
  local definitions = {}
  for position, item in ipairs(lots.matches(copy, op.lot)) do
    definitions[position] = item.definition
  end
  local list = prices.list(context.peeked, definitions)
  local goods = select_goods(copy, op.lot, list)

  local total, proceeds, by_currency = 0, {}, {}
  for _, portion in ipairs(goods) do
    local offer = prices.offer(context.peeked, list, portion.item.definition, "sell_price")
    if not by_currency[offer.currency] then
      by_currency[offer.currency] = { definition = offer.currency, count = 0 }
      proceeds[#proceeds + 1] = by_currency[offer.currency]
    end
    by_currency[offer.currency].count = by_currency[offer.currency].count + offer.sell_price * portion.count
    total = total + offer.sell_price * portion.count
    -- Stocking an endless good would put one player's copy on show, to be bought any number of times.
    if list.resells and not offer.endless then
      half.give(context, op, portion, { policy = "partial" })
    else
      consume.portion(copy, portion, result)
    end
  end
  prices.agree(total, op.expected_price, result)
  for _, money in ipairs(proceeds) do
    if money.count > 0 then
      landing.create(copy, money, op.to, result)
    end
  end
end
