-- Changes the pact, provided that it names the ledger that the caller saw in it.
--
-- keys:    the pact
-- args:    that id, or "" for none; then fields and their values
-- returns: 0, having done nothing, if it names another
return function(keys, args)
  if (redis.call("HGET", keys[1], "id") or "") ~= args[1] then
    return 0
  end
  redis.call("HSET", keys[1], unpack(args, 2))
  return 1
end
