-- craft: follows a recipe.
-- Inputs:  recipe, times, containers, inputs, to
-- Refuses: CONTENT_NOT_FOUND; NOT_ENOUGH of an input or a tool; NOT_ACCEPTED or NOT_EMPTY for a named input; and
--          whatever keeps an output from landing
-- Effect:  the inputs are destroyed first, so the outputs may use their place. Tools stay, and may be worn. If
--          an input was bound, so is each output that can bind.

local consume = require("rules.consume")
local creation = require("rules.creation")
local ingredients = require("rules.ingredients")
local plain = require("plain")
local refusal = require("runtime.refusal")
local request = require("runtime.request")

-- Returns a copy of an output in which it, and all of its contents, are bound if they can bind.
local function bound_where_it_can_be(copy, output)
  local new = plain.copy(output)
  new.bound = new.bound or copy:rules(new.definition).binds ~= nil or nil
  new.contents = output.contents and {}
  for position, content in ipairs(output.contents or {}) do
    new.contents[position] = bound_where_it_can_be(copy, content)
  end
  return new
end

return function(copy, op, result)
  local recipe = request.content.recipes[op.recipe]
    or refusal.raise("CONTENT_NOT_FOUND", "the catalog has no recipe '%s'", op.recipe)
  local was_bound = false
  for _, portion in ipairs(ingredients.choose(copy, recipe.inputs, op.times, op, recipe.tools)) do
    was_bound = was_bound or portion.item.bound
    consume.portion(copy, portion, result)
  end
  for _, output in ipairs(recipe.outputs) do
    local new = was_bound and bound_where_it_can_be(copy, output) or plain.copy(output)
    new.count = ingredients.times(output.count, op.times)
    creation.create(copy, new, op.to, result)
  end
end
