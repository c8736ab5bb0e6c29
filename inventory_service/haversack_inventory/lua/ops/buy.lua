-- buy: pays the counterparty's price and receives its goods.
-- Inputs:  lot (an item of the stock, or a definition), expected_price, pay_from, to
-- Refuses: NOT_TRADED, PRICE_CHANGED, LIMIT_REACHED; NOT_ENOUGH of the stock or the payment; and whatever keeps
--          the goods from landing
-- Effect:  the payment is destroyed first, so the goods may use its place. Finite goods leave the vendor, and
--          what is inside them is bought too. Endless goods are created, like the item on show if one was named.
--          But an item that may once have been a player's is never copied: it is sold as it is, like finite goods.

local consume = require("rules.consume")
local creation = require("rules.creation")
local half = require("exchange.half")
local ingredients = require("rules.ingredients")
local once_keys = require("state.once_keys")
local peek = require("exchange.peek")
local plain = require("plain")
local prices = require("exchange.prices")
local refusal = require("runtime.refusal")
local request = require("runtime.request")

local function count_against_the_limit(copy, list, limit, definition, count)
  if not limit then
    return
  end
  local ends_at_ms = request.end_of_period(limit.period_ms)
  local bought = once_keys.add_to_counter(copy, list.id, limit.name, count, ends_at_ms)
  if bought > limit.count then
    local message = "'%s' may buy %d more of '%s'%s, not %d"
    local when = ends_at_ms
      and (" in the next %d seconds"):format(math.ceil((ends_at_ms - request.now_ms) / 1000))
    local left = math.max(limit.count - bought + count, 0)
    refusal.raise("LIMIT_REACHED", message, copy.owner, left, definition, when or "", count)
  end
end

-- `bought` lists { offer, count } for the goods and what is inside them, whose prices in items it takes too.
local function pay(copy, op, result, bill, bought)
  prices.agree(bill, op.expected_price, result)
  for _, money in ipairs(bill) do
    money.containers = op.pay_from
    consume.lot(copy, money, result)
  end
  for _, each in ipairs(bought) do
    local price, where = each.offer.price, { containers = op.pay_from }
    for _, portion in ipairs(price and ingredients.choose(copy, price, each.count, where) or {}) do
      consume.portion(copy, portion, result)
    end
  end
end

local function charge(bill, offer, price, item, count)
  prices.charge(bill, offer.currency, prices.scaled(price or 0, offer, item, math.ceil) * count)
end

-- Buys all that is inside the goods on its own offer's terms. What the vendor only buys costs what it would
-- fetch, so that selling and buying back gains nothing, in whatever pieces.
local function charge_for_contents(copy, bill, bought, peeked, portions)
  local inside = {}
  for _, portion in ipairs(portions) do
    for _, item in ipairs(peek.parcel(peeked, portion.item.id).inside) do
      inside[#inside + 1] = item
    end
  end
  local list = prices.list(peeked, inside)
  for _, item in ipairs(inside) do
    local offer = list.offers[item.definition]
    if offer then
      count_against_the_limit(copy, list, offer.limit, item.definition, item.count)
      charge(bill, offer, offer.buy_price or offer.sell_price, item, item.count)
      bought[#bought + 1] = { offer = offer, count = item.count }
    end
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
  local peeked, bill = context.peeked, prices.new_bill()
  prices.require_vendor(peeked)
  local on_show = op.lot.item and peek.candidates(context, 1)[1] or { definition = op.lot.definition }
  local definition, count = on_show.definition, op.lot.count or on_show.count or 1
  local list = prices.list(peeked, { on_show })
  local offer = list.offers[definition]
  if not (offer and (offer.buy_price or offer.price)) then
    error(prices.not_traded(peeked, "sell", definition))
  end
  peek.require_not_taken(on_show)
  count_against_the_limit(copy, list, offer.limit, definition, count)

  local bought = { { offer = offer, count = count } }
  if offer.endless and may_be_copied(peeked, on_show, offer) then
    charge(bill, offer, offer.buy_price, on_show, count)
    pay(copy, op, result, bill, bought)
    local goods = { definition = definition, count = count, contents = offer.contents }
    goods.level, goods.attributes = on_show.level, on_show.attributes
    return creation.create(copy, goods, op.to, result)
  end
  local portions = peek.portions(context, 1, { item = op.lot.item, definition = definition, count = count })
  for _, portion in ipairs(portions) do
    charge(bill, offer, offer.buy_price, portion.item, portion.count)
  end
  charge_for_contents(copy, bill, bought, peeked, portions)
  pay(copy, op, result, bill, bought)
  for _, portion in ipairs(portions) do
    half.take(context, op, portion, op.to, result)
  end
end
