-- mark_seen: clears the unseen badge.
-- Inputs:  lots; none means everything in the owner
-- Refuses: ITEM_NOT_FOUND
-- Effect:  every stack that a lot matches is seen.

local lots = require("rules.lots")

local EVERYTHING = { { worn_too = true } }

return function(copy, op)
  for _, lot in ipairs(#op.lots > 0 and op.lots or EVERYTHING) do
    for _, item in ipairs(lots.matches(copy, lot)) do
      if item.unseen then
        item.unseen = nil
        copy:touch_item(item)
      end
    end
  end
end
