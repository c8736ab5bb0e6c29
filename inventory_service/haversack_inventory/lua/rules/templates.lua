-- Gives an owner its template's containers, at creation and again when the template changes.

local containers = require("rules.containers")
local kinds = require("kinds")
local plain = require("plain")
local request = require("runtime.request")

local templates = {}

-- Containers set by `configure` are left alone. Returns whether any container changed; the items in
-- those that did have then to be seated again.
function templates.apply(copy, template)
  local header, order, changed = copy.header, {}, false
  local function define(id, spec)
    local existing = copy:find_container(id)
    if not existing or not (existing.configured or plain.same(existing.spec, spec)) then
      local active = existing and kinds.by_name[spec.kind].has_active_slot and existing.active or nil
      copy:touch_container({ id = id, spec = spec, active = active })
      changed = true
    end
    order[#order + 1] = id
  end

  for _, container in ipairs(template.containers) do
    define(container.id, container.spec)
  end
  for _, id in ipairs(header.containers) do
    if id ~= containers.OVERFLOW and not plain.position_of(order, id) then
      if copy:container(id).configured then
        order[#order + 1] = id
      else
        copy:delete_container(id)
        changed = true
      end
    end
  end
  define(containers.OVERFLOW, { kind = "list" })
  copy:set_info("containers", order)
  copy:set_info("vendor", template.vendor)
  copy:set_info("binds_items", template.binds_items)
  copy:set_info("max_thousandths", template.max_thousandths)
  header.restock_at_ms = template.restock and request.now_ms -- The periods may have changed.
  return changed
end

return templates
