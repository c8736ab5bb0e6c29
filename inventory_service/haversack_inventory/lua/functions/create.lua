-- Makes an owner from the template that Python passed in, unless it exists.
-- Keys: the owner's. The reply is "created" or "existed", and then every record, unless a large one
-- existed: Python reads that as it would for any reader.

local WorkingCopy = require("state.working_copy")
local budget = require("runtime.budget")
local constants = require("constants")
local creation = require("rules.creation")
local entry = require("runtime.entry")
local export = require("state.export")
local refusal = require("runtime.refusal")
local request = require("runtime.request")
local restock = require("upkeep.restock")
local store = require("state.store")
local templates = require("rules.templates")
local upkeep = require("upkeep")
local write_set = require("state.write_set")

local function create(owner_keys, body)
  local template = request.content.template
    or refusal.raise("CONTENT_NOT_FOUND", "the catalog has no template '%s'", body.template)
  local copy = WorkingCopy.new(body.owner, owner_keys, {
    format = constants.FORMAT,
    catalog = request.catalog,
    template = body.template,
    created_at_ms = request.now_ms,
    expires_at_ms = request.after(body.lifetime_ms or template.lifetime_ms),
    containers = {},
    revision = 0,
    arrivals = 0,
    items = 0,
    bytes = 0,
  })
  budget.waive_work_limit() -- The schema bounds a template, and a published one must always work.
  budget.waive_attribute_limit()
  templates.apply(copy, template)
  copy.scratch.is_stocking = true
  for _, start in ipairs(template.items) do
    creation.create(copy, start, { containers = start.containers, policy = "overflow" }, {})
  end
  restock.run(copy, template)
  export.commit({ write_set.of(copy, { operation = "create" }) })
end

return entry.wrap(function(keys, body)
  local owner_keys = store.owner_keys(keys, 1)
  local existing = upkeep.open(body.owner, owner_keys)
  if not existing then
    create(owner_keys, body)
  elseif existing.header.template ~= body.template then
    refusal.raise(
      "OWNER_EXISTS",
      "'%s' exists, made from template '%s'",
      body.owner,
      existing.header.template
    )
  elseif existing.header.bytes > constants.LARGE_BYTES then
    return { "existed" }
  end
  return { existing and "existed" or "created", store.all_records(owner_keys) }
end)
