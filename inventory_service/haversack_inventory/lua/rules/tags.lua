-- Tags ignore case and match by whole segments: Item.Weapon.Sword satisfies Item.Weapon.

local budget = require("runtime.budget")

local tags = {}

function tags.has(held, wanted)
  if held then
    budget.spend_searching(#held / 2)
    local prefix = wanted:lower() .. "."
    for _, tag in ipairs(held) do
      if (tag:lower() .. "."):sub(1, #prefix) == prefix then
        return true
      end
    end
  end
  return false
end

function tags.has_any(held, wanted)
  for _, tag in ipairs(wanted) do
    if tags.has(held, tag) then
      return true
    end
  end
  return false
end

-- Whether an item with these tags passes `filter`, which is a container's spec or an equipment slot.
function tags.accepted(held, filter)
  return (not filter.accepts or tags.has_any(held, filter.accepts))
    and not (filter.rejects and tags.has_any(held, filter.rejects))
end

return tags
