-- sell: gives up goods and receives the counterparty's price.
-- Inputs:  lot, expected_price, to
-- Refuses: NOT_TRADED, PRICE_CHANGED, NOT_ENOUGH, NOT_EMPTY, LIMIT_REACHED, and whatever keeps the proceeds from
--          landing
-- Effect:  an item goes with its parts, each at its own price. The goods leave first, so the proceeds may use
--          their place. A vendor that resells stocks them as far as it has room; the rest are destroyed, and so
--          is whatever is bound, which is sold only if it is named.

local bags = require("rules.bags")
local caps = require("rules.caps")
local consume = require("rules.consume")
local creation = require("rules.creation")
local half = require("exchange.half")
local kinds = require("kinds")
local lots = require("rules.lots")
local permission = require("exchange.permission")
local prices = require("exchange.prices")
local refusal = require("runtime.refusal")

local function holds_more_than_parts(copy, item)
  for _, id in ipairs(bags.containers_of(item)) do
    if not kinds.of(copy:container(id)).holds_parts and #copy:items_in(id) > 0 then
      return true
    end
  end
  return false
end

-- Whether the item is worn, in hand or a part, or lies inside a part.
local function is_in_use(copy, item)
  local container = copy:container(item.container)
  local is_worn = item.active or kinds.of(container).holds_worn_items
  while container and not kinds.of(container).holds_parts do
    container = bags.parent(copy, container)
  end
  return is_worn or container ~= nil
end

-- Returns why an item cannot be sold at any price, or why a search passes it over.
local function objection_to(copy, lot, item)
  if holds_more_than_parts(copy, item) then
    return refusal.new("NOT_EMPTY", "bag '%s' still holds items", item.id)
  elseif lot.item then
    return caps.waiting(copy, item)
  end
  return (not lot.container and is_in_use(copy, item)) or permission.leaving(copy, item, {})
end

-- Returns the first of the item and its parts that the vendor does not buy, or nil.
local function unwanted_in(copy, list, item)
  for _, each in ipairs(bags.inside(copy, item, { item })) do
    local offer = list.offers[each.definition]
    if not (offer and offer.sell_price) then
      return each
    end
  end
  return nil
end

-- Returns the portions to sell, and the price list. A search passes over what the vendor does not buy, unless
-- that is the very definition asked for.
local function select_goods(copy, lot, peeked)
  local list, unpriced = prices.known(peeked), {}
  local candidates = lots.candidates(copy, lot, function(item)
    local objection = objection_to(copy, lot, item)
    local unwanted = not objection and unwanted_in(copy, list, item)
    if unwanted and list.offers[unwanted.definition] == nil then
      unpriced[#unpriced + 1] = item
      bags.inside(copy, item, unpriced)
    elseif unwanted and (lot.item or lot.definition == unwanted.definition) then
      error(prices.not_traded(peeked, "buy", unwanted.definition))
    end
    return not lot.item and unwanted and lot.definition ~= unwanted.definition or objection
  end)
  prices.list(peeked, unpriced)
  return lots.portions(copy.owner, lot, candidates), list
end

return function(copy, op, result, context)
  prices.require_vendor(context.peeked)
  local bill, goods, list = prices.new_bill(), select_goods(copy, op.lot, context.peeked)
  for _, portion in ipairs(goods) do
    local item, is_bound = portion.item, false
    for _, each in ipairs(portion.count == item.count and bags.inside(copy, item, { item }) or { item }) do
      local offer, count = list.offers[each.definition], each == item and portion.count or each.count
      prices.charge(bill, offer.currency, prices.scaled(offer.sell_price, offer, each, math.floor) * count)
      is_bound = is_bound or each.bound
    end
    -- Stocking an endless good would put one player's copy on show, to be bought any number of times.
    if list.resells and not (is_bound or list.offers[item.definition].endless) then
      half.give(context, op, portion, { policy = "partial" })
    else
      consume.portion(copy, portion, result)
    end
  end
  prices.agree(bill, op.expected_price, result)
  for _, money in ipairs(bill) do
    creation.create(copy, money, op.to, result)
  end
end
