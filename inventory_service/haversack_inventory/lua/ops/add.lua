-- add: creates items.
-- Inputs:  items, to
-- Refuses: CONTENT_NOT_FOUND, and whatever keeps them from landing
-- Effect:  the entries land in order, each at its own position if it has one.

local creation = require("rules.creation")

return function(copy, op, result)
  for _, new in ipairs(op.items) do
    local to = new.at
      and { at = new.at, policy = op.to.policy, drop = op.to.drop, only_matching = op.to.only_matching }
    creation.create(copy, new, to or op.to, result)
  end
end
