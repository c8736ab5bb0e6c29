-- A frozen owner gains and loses nothing, but by the server's own act. A transaction is judged by the kinds of
-- its operations before any has run, so that a refusal cannot depend on what a roll gave.

local bags = require("rules.bags")
local kinds = require("kinds")
local refusal = require("runtime.refusal")

local freeze = {}

local WITH_COUNTERPARTY = { exchange = true, buy = true, sell = true }
local ALONE = { add = true, remove = true, craft = true }

-- The reason is for staff, so it stays out of a message that may reach a player.
function freeze.refuse(owner)
  refusal.raise("OWNER_FROZEN", "'%s' is frozen", owner)
end

-- A guard for headroom announces a gain, and a lifetime is a way to destroy.
local function changes_holdings(operation)
  local gives_lifetime = (operation.lifetime_ms and not operation.move_to)
    or (operation.kind == "update" and operation.drop and operation.drop.lifetime_ms)
  return ALONE[operation.kind] or operation.headroom or gives_lifetime
end

function freeze.check_transaction(copy, body, peeked)
  for _, operation in ipairs(body.server_act and {} or body.operations) do
    local is_trade = WITH_COUNTERPARTY[operation.kind] and operation.authority ~= "server"
    if copy.header.frozen and (is_trade or changes_holdings(operation)) then
      freeze.refuse(copy.owner)
    elseif is_trade and peeked.is_frozen then
      freeze.refuse(peeked.owner)
    end
  end
end

-- Refuses a frozen owner's move to its own ground, or into a bag that lies there, since that may despawn. The
-- operation's kind does not show where its items land.
function freeze.check_landing(copy, container)
  if copy.scratch.is_frozen and kinds.of(bags.outermost(copy, container)).holds_drops then
    freeze.refuse(copy.owner)
  end
end

-- On a cluster, the counterparty may have been frozen since the peek.
function freeze.check_half(copy, planned)
  for _, moves in ipairs(planned.is_server_act and {} or { planned.takes, planned.gives }) do
    for _, move in ipairs(moves) do
      if move.terms.authority ~= "server" then
        freeze.refuse(copy.owner)
      end
    end
  end
end

return freeze
