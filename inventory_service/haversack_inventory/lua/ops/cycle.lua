-- cycle: steps through a hotbar.
-- Inputs:  container, backwards
-- Refuses: CONTAINER_NOT_FOUND, WRONG_CONTAINER_KIND
-- Effect:  the next slot with an item that can be equipped is active, wrapping round. With none active
--          it starts from the first slot, or backwards from the last.

local containers = require("rules.containers")
local hotbar = require("kinds.hotbar")

return function(copy, op)
  local container = containers.of_kind(copy, op.container, "hotbar")
  local step, slots = op.backwards and -1 or 1, container.spec.capacity
  local start = container.active or (op.backwards and slots or -1)
  for distance = 1, slots do
    local index = (start + step * distance) % slots
    if hotbar.equippable_at(copy, container, index) then
      return hotbar.activate(copy, container, index)
    end
  end
end
