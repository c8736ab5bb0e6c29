-- event: stands for another operation.
-- Inputs:  name (the tag's last segment, in lower case), hotbar, item, drop_to, reach
-- Unlike the other files here, this gives the operation to run, because the peek must see it first.

local containers = require("rules.containers")
local refusal = require("runtime.refusal")

local TRANSLATIONS = {}

function TRANSLATIONS.equipitemactor(op, hotbar)
  return {
    kind = "exchange",
    give = {},
    take = { { item = op.item } },
    take_to = { containers = { hotbar } },
    reach = op.reach,
  }
end

function TRANSLATIONS.dropitem(op, hotbar)
  return { kind = "exchange", give = { { item = { hotbar = hotbar } } }, give_to = op.drop_to, take = {} }
end

function TRANSLATIONS.unequipitem(_, hotbar)
  return { kind = "unequip", hotbar = hotbar }
end

function TRANSLATIONS.equipnext(_, hotbar)
  return { kind = "cycle", container = hotbar }
end

function TRANSLATIONS.equipprevious(_, hotbar)
  return { kind = "cycle", container = hotbar, backwards = true }
end

local event = {}

-- Returns the operation that the event stands for, as far as the peek needs it, without reading the actor.
function event.as_peeked(op)
  return TRANSLATIONS[op.name](op, op.hotbar)
end

function event.translate(copy, op)
  local hotbar = refusal.catch(containers.of_kind, copy, op.hotbar, "hotbar")
  -- With no such hotbar, a `cycle` gives that refusal when it runs.
  return hotbar and TRANSLATIONS[op.name](op, hotbar.id) or { kind = "cycle", container = op.hotbar }
end

return event
