-- Reads a range of scores from many flag sets, which on a cluster lie in different slots of one primary.
--
-- keys:    any one of the sets, which only leads the call to its primary
-- args:    the sets' keys, separated by spaces; the least and the greatest score; the most flags from each
-- returns: for each set that has any, its key and its flags with their scores; or its key and nil if it has moved
return function(_, args)
  local found = {}
  for key in args[1]:gmatch("%S+") do
    local flags = redis.pcall("ZRANGE", key, args[2], args[3], "BYSCORE", "LIMIT", "0", args[4], "WITHSCORES")
    if flags.err or #flags > 0 then
      found[#found + 1] = key
      found[#found + 1] = not flags.err and flags
    end
  end
  return found
end
