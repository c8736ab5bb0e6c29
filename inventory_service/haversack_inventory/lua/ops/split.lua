-- split: makes a new stack out of part of another.
-- Inputs:  item, count, to
-- Refuses: NOT_ENOUGH unless the stack holds more than `count`; and whatever would refuse a `place`
-- Effect:  a new stack of `count` lies at `to`, or else in the same container: on the ground at the
--          same point, under the same terms, and elsewhere at the first free place.

local ground = require("kinds.ground")
local history = require("state.history")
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
  local container = copy:container(to.container)

  placement.change_count(copy, item, -op.count)
  local part = items.create(copy, item, op.count)
  placement.place(copy, part, container, to.spot)
  if part.container == item.container then
    ground.copy_terms(item, part)
  end
  history.note(copy, "split", part, part.count, item.id)
  items.report(result, "landed", part)
end
