-- Moves an outbox's flag on to its first entry that SQL lacks.
--
-- keys: the outbox, its flag set
-- args: the outbox's name, the id of the last entry that SQL has
return function(keys, args)
  local following = redis.call("XRANGE", keys[1], "(" .. args[2], "+", "COUNT", "1")[1]
  if following then
    redis.call("ZADD", keys[2], following[1]:match("%d+"), args[1])
  elseif redis.call("XLEN", keys[1]) > 0 then
    redis.call("ZADD", keys[2], "inf", args[1])
  else
    redis.call("ZREM", keys[2], args[1])
  end
  return 1
end
