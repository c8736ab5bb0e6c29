-- The service's settings. They come with every call, as a list to keep the call short: Redis syncs its
-- file after every 16 KiB or so that it reads.

local settings = {}

local last_packed, last_unpacked

-- Returns the settings by name. `exchange_ms` and `verdict_ms` come only on a cluster. History has
-- no length, 0, when there is a ledger.
local function named(history_length, log_length, receipt_ms, history_ms, log_ms, exchange_ms, verdict_ms)
  return {
    has_ledger = history_length == 0,
    history_ms = history_ms,
    log_length = log_length,
    log_ms = log_ms,
    exchange_ms = exchange_ms,
    verdict_ms = verdict_ms,
    digits = { -- As commands take them.
      history_length = ("%d"):format(history_length),
      history_ms = ("%d"):format(history_ms),
      log_start = ("%d"):format(-log_length),
      receipt_ms = ("%d"):format(receipt_ms),
    },
  }
end

function settings.unpack(packed)
  if packed ~= last_packed then
    last_packed, last_unpacked = packed, named(unpack(cmsgpack.unpack(packed)))
  end
  return last_unpacked
end

return settings
