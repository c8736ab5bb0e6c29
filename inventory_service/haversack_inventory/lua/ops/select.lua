-- select: makes a hotbar slot the active one.
-- Inputs:  container, index
-- Refuses: INVALID_POSITION; ITEM_NOT_FOUND for an empty slot; NOT_ACCEPTED if its item cannot be equipped
-- Effect:  that slot is active, or without an index, none is.

local containers = require("rules.containers")
local hotbar = require("kinds.hotbar")
local refusal = require("runtime.refusal")

return function(copy, op)
  local container = containers.of_kind(copy, op.container, "hotbar")
  if op.index then
    refusal.raise_if(hotbar.out_of_range(container, op.index))
    if not hotbar.id_at(copy, container, op) then
      refusal.raise("ITEM_NOT_FOUND", "slot %d of '%s' is empty", op.index, container.id)
    elseif not hotbar.equippable_at(copy, container, op.index) then
      refusal.raise("NOT_ACCEPTED", "the item in slot %d of '%s' cannot be equipped", op.index, container.id)
    end
  end
  hotbar.activate(copy, container, op.index)
end
