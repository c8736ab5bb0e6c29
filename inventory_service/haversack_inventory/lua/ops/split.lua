-- split: makes a new stack out of part of another.
-- Inputs:  item, count, to
-- Refuses: NOT_ENOUGH unless the stack holds more than `count`; and whatever would refuse a `place`
-- Effect:  a new stack of `count` lies at `to`, or else in the same container: on the ground at the
--          same point, under the same terms, and elsewhere at the first free place.

local items = require("rules.items")
local placement = require("rules.placement")
local refs = require("rules.refs")
local refusal = require("runtime.refusal")

return function(copy, op, result)
  local item = refs.resolve(copy, op.item)
  if op.count >= item.count then
    refusal.raise(
      "NOT_ENOUGH",
      "item '%s' has a count of %d, so %d cannot be split off",
      item.id,
      item.count,
      op.count
    )
  end
  local to = op.to or { container = item.container, spot = item.spot.point and item.spot }
  items.report(result, "landed", placement.split(copy, item, op.count, copy:container(to.container), to.spot))
end
