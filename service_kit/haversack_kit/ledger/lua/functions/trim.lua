-- Removes an outbox's entries up to one that SQL has, and the outbox and its flag with the last of them.
--
-- keys:    the outbox, its flag set
-- args:    the outbox's name; that entry's id and digest; the mark's new score
-- returns: 0, having done nothing, if Redis does not have that very entry
return function(keys, args)
  local name, id, digest, mark = unpack(args)
  local entries = redis.call("XRANGE", keys[1], id, "+", "COUNT", "2")
  local last, following = entries[1], entries[2]
  if not (last and last[1] == id and redis.sha1hex(last[2][2]):sub(1, #digest) == digest) then
    return 0
  end
  redis.call("ZADD", keys[2], "LT", mark, "")
  if following then
    redis.call("XTRIM", keys[1], "MINID", following[1])
  else
    redis.call("UNLINK", keys[1])
    redis.call("ZREM", keys[2], name)
  end
  return 1
end
