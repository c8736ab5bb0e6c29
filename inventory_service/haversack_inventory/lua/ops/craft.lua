-- craft: follows a recipe.
-- Inputs:  recipe, times, containers, to
-- Refuses: CONTENT_NOT_FOUND; NOT_ENOUGH of an input or a tool; and whatever keeps an output from landing
-- Effect:  the inputs are destroyed first, so the outputs may use their place. Tools stay, and may be
--          anywhere in the owner, worn or not.

local constants = require("constants")
local consume = require("rules.consume")
local landing = require("rules.landing")
local lots = require("rules.lots")
local plain = require("plain")
local refusal = require("runtime.refusal")
local request = require("runtime.request")

local function multiplied(part, times)
  local scaled = plain.copy(part)
  scaled.count = part.count * times
  if scaled.count > constants.STACK_COUNT then
    refusal.raise(
      "LIMIT_EXCEEDED",
      "crafting %d times passes the limit of %d on a count",
      times,
      constants.STACK_COUNT
    )
  end
  return scaled
end

return function(copy, op, result)
  local recipe = request.content.recipes[op.recipe]
    or refusal.raise("CONTENT_NOT_FOUND", "the catalog has no recipe '%s'", op.recipe)
  for _, input in ipairs(recipe.inputs) do
    local lot = multiplied(input, op.times)
    lot.containers = op.containers
    consume.lot(copy, lot, result)
  end
  for _, tool in ipairs(recipe.tools) do
    local lot = { definition = tool.definition, tag = tool.tag, count = tool.count, worn_too = true }
    lots.portions(copy.owner, lot, lots.matches(copy, lot))
  end
  for _, output in ipairs(recipe.outputs) do
    landing.create(copy, multiplied(output, op.times), op.to, result)
  end
end
