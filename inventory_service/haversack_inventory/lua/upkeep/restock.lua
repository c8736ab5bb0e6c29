-- Tops a vendor's stock up at the start of each offer's period, as far as there is room.
-- The header has `restock_at_ms`, when that is next due, and `restocked_at_ms`, when it was last seen to.

local budget = require("runtime.budget")
local containers = require("rules.containers")
local creation = require("rules.creation")
local index = require("state.index")
local plain = require("plain")
local request = require("runtime.request")
local search = require("rules.search")

local restock = {}

-- Counts what a search finds, and what lies in the sealed containers in which goods land.
local function in_stock(copy, new)
  local sealed = {}
  for _, container in ipairs(containers.for_landing(copy)) do
    sealed[#sealed + 1] = container.spec.sealed and container.id or nil
  end
  return search.count(copy, { definition = new.definition, but_overflow = true }, new.count)
    + search.count(copy, { definition = new.definition, containers = sealed }, new.count)
end

local function top_up(copy, new)
  local held = in_stock(copy, new)
  if held < new.count then
    local missing = plain.copy(new)
    missing.count = new.count - held
    creation.create(copy, missing, { policy = "partial" }, {})
  end
end

-- `template` is nil if it has left the catalog. A frozen vendor misses its turn.
function restock.run(copy, template)
  local header, offers = copy.header, template and template.restock
  budget.waive_attribute_limit()
  copy.scratch.is_stocking, header.restock_at_ms = true, nil
  for _, offer in ipairs(offers or {}) do
    local ends_at_ms = request.end_of_period(offer.period_ms)
    if (header.restocked_at_ms or 0) < ends_at_ms - offer.period_ms and not header.frozen then
      top_up(copy, offer.new)
    end
    header.restock_at_ms = index.earlier(header.restock_at_ms, ends_at_ms)
  end
  header.restocked_at_ms = offers and request.now_ms
end

return restock
