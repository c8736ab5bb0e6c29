-- Makes an owner from the template that Python passed in, unless it exists.
-- Keys: the owner's. The reply is "created" or "existed", and then every record, unless a large one
-- existed: Python reads that as it would for any reader.

local WorkingCopy = require("state.working_copy")
local call = require("call")
local constants = require("constants")
local entry = require("entry")
local items = require("rules.items")
local landing = require("rules.landing")
local refusal = require("refusal")
local store = require("state.store")
local templates = require("rules.templates")
local upkeep = require("upkeep")
local write_set = require("state.write_set")

local function create(owner_keys, request)
  local template = call.content.template
    or refusal.raise("CONTENT_NOT_FOUND", "the catalog has no template '%s'", request.template)
  local copy = WorkingCopy.new(request.owner, owner_keys, {
    format = constants.FORMAT,
    catalog = call.content.version,
    template = request.template,
    created_at_ms = call.now_ms,
    expires_at_ms = call.after(request.lifetime_ms or template.lifetime_ms),
    containers = {},
    revision = 0,
    arrivals = 0,
    items = 0,
    bytes = 0,
  })
  call.must_finish = true -- The schema bounds a template, and a published one must always work.
  call.cargo = -math.huge
  templates.apply(copy, template)
  for _, start in ipairs(template.items) do
    local item = items.describe(copy, start)
    item.unseen = nil
    landing.land(copy, item, item.count, { containers = start.containers, policy = "overflow" }, {})
  end
  store.commit({ write_set.of(copy, { operation = "create" }) }, call.settings)
end

return entry.wrap(function(keys, request)
  local owner_keys = store.owner_keys(keys, 1)
  local existing = upkeep.open(request.owner, owner_keys)
  if not existing then
    create(owner_keys, request)
  elseif existing.header.template ~= request.template then
    refusal.raise(
      "OWNER_EXISTS",
      "'%s' exists, made from template '%s'",
      request.owner,
      existing.header.template
    )
  elseif existing.header.bytes > constants.LARGE_BYTES then
    return { "existed" }
  end
  return { existing and "existed" or "created", store.all_records(owner_keys) }
end)
