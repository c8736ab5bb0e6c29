-- mark_seen: clears the unseen badge.
-- Inputs:  lots; none means everything in the owner
-- Refuses: ITEM_NOT_FOUND
-- Effect:  every stack that a lot matches is seen.

local lots = require("rules.lots")

local function mark_seen(copy, found)
  for _, item in ipairs(found) do
    if item.unseen then
      item.unseen = nil
      copy:touch_item(item)
    end
  end
end

return function(copy, op)
  if #op.lots == 0 then
    mark_seen(copy, copy:unseen_items())
  end
  for _, lot in ipairs(op.lots) do
    mark_seen(copy, (lots.held(copy, lot)))
  end
end
