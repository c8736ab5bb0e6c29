-- buy: pays the counterparty's price and receives its goods.
-- Inputs:  lot (an item of the stock, or a definition), expected_price, pay_from, to
-- Refuses: NOT_TRADED, PRICE_CHANGED; NOT_ENOUGH of the stock or the currency; and whatever keeps the
--          goods from landing
-- Effect:  the payment is destroyed first, so the goods may use its place. Finite goods leave the
--          vendor. Endless goods are created, like the item on show if one was named. But an item that
--          may once have been a player's is never copied: it is sold as it is, like finite goods.

local consume = require("rules.consume")
local half = require("exchange.half")
local landing = require("rules.landing")
local peek = require("exchange.peek")
local plain = require("plain")
local prices = require("exchange.prices")

local function pay(copy, op, result, offer, count)
  prices.agree(offer.buy_price * count, op.expected_price, result)
  if result.price > 0 then
    consume.lot(copy, { definition = offer.currency, count = result.price, containers = op.pay_from }, result)
  end
end

-- Whether an endless offer may copy the item on show: if no player can have owned it, or if it equals what
-- the catalog says that the vendor sells.
local function may_be_copied(peeked, on_show, offer)
  if not on_show.id or not peeked.second_hand[on_show.id] then
    return true
  end
  for _, model in ipairs(offer.models) do
    if model.level == on_show.level and plain.same(model.attributes, on_show.attributes) then
      return true
    end
  end
  return false
end

return function(copy, op, result, context)
  local peeked = context.peeked
  prices.list(peeked, {})
  local on_show = op.lot.item and peek.candidates(context, 1)[1] or {}
  local definition = on_show.definition or op.lot.definition
  local offer = prices.offer(peeked, prices.list(peeked, { definition }), definition, "buy_price")
  local count = op.lot.count or on_show.count or 1

  if offer.endless and may_be_copied(peeked, on_show, offer) then
    pay(copy, op, result, offer, count)
    local goods =
      { definition = definition, count = count, level = on_show.level, attributes = on_show.attributes }
    return landing.create(copy, goods, op.to, result)
  end
  local portions = peek.portions(context, 1, { item = op.lot.item, definition = definition, count = count })
  pay(copy, op, result, offer, count)
  for _, portion in ipairs(portions) do
    half.take(context, op, portion, op.to, result)
  end
end
