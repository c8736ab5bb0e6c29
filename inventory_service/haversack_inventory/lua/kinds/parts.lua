-- An item's slots. They work as equipment does, but what lies in them is a part of the item and is not worn.

local equipment = require("kinds.equipment")
local plain = require("plain")

local parts = plain.copy(equipment)
parts.holds_worn_items, parts.holds_parts = false, true

return parts
