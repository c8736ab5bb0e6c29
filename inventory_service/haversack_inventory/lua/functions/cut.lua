-- Takes one of an export's hashes a step further; see state/export.lua. storage/exports.py takes each step
-- in every hash before the next.
-- Keys: the hash. The request is { step, id, … }, and the steps are:
--
--   open       makes the hash, with `request_id` and `keep_ms`. Unless it `replaces`, another's is refused
--   schedule   gives the cut its time, `at_ms`
--   renew      passes the cut, and keeps the hash for `keep_ms`
--   close      deletes the hash, if it is this export's

local entry = require("runtime.entry")
local export = require("state.export")
local refusal = require("runtime.refusal")
local store = require("state.store")

local steps = {}

function steps.open(key, body, cut)
  if cut and cut.request_id ~= body.request_id and not body.replaces then
    refusal.raise("EXPORT_RUNNING", "another export is running, or was cut off and has yet to lapse")
  end
  store.delete_export(key)
  export.put_cut(key, { id = body.id, request_id = body.request_id })
  store.keep_export(key, body.keep_ms)
end

function steps.schedule(key, body, cut)
  if not cut or cut.id ~= body.id then
    export.refuse_as_lost()
  end
  cut.at_ms = body.at_ms
  export.put_cut(key, cut)
end

function steps.renew(key, body)
  export.require_whole(key, body.id)
  store.keep_export(key, body.keep_ms)
end

function steps.close(key, body, cut)
  if cut and cut.id == body.id then
    store.delete_export(key)
  end
end

return entry.wrap(function(keys, body)
  steps[body.step](keys[1], body, export.cut(keys[1]))
  return entry.DONE
end)
