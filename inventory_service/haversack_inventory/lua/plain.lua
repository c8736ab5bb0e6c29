-- Helpers for plain data: tables with no cycles and no metatables.

local plain = {}

function plain.copy(source)
  local copy = {}
  for key, value in pairs(source) do
    copy[key] = value
  end
  return copy
end

function plain.same(a, b)
  if a == b or type(a) ~= "table" or type(b) ~= "table" then
    return a == b
  end
  for key, value in pairs(a) do
    if value ~= b[key] and not plain.same(value, b[key]) then
      return false
    end
  end
  for key in pairs(b) do
    if a[key] == nil then
      return false
    end
  end
  return true
end

function plain.position_of(list, wanted)
  for position, value in ipairs(list or {}) do
    if value == wanted then
      return position
    end
  end
  return nil
end

function plain.filter(list, keep)
  local kept = {}
  for position = 1, #list do
    if keep(list[position]) then
      kept[#kept + 1] = list[position]
    end
  end
  return kept
end

-- Appends to the list `parent[key]`, which starts out absent so that empty lists are never sent.
function plain.append(parent, key, value)
  local list = parent[key]
  if list then
    list[#list + 1] = value
  else
    parent[key] = { value }
  end
end

-- Like `append`, for each of a list of values. That list may become the parent's own.
function plain.extend(parent, key, values)
  local list = parent[key]
  if list then
    for position = 1, #values do
      list[#list + 1] = values[position]
    end
  else
    parent[key] = values
  end
end

-- Returns the table, or nil if it is empty: cmsgpack cannot tell an empty map from an empty list.
function plain.unless_empty(collection)
  return next(collection) ~= nil and collection or nil
end

-- Whether `a` sorts before `b`, byte by byte. Lua's own `<` follows the locale of the Redis host.
function plain.bytes_before(a, b)
  for position = 1, math.min(#a, #b) do
    if a:byte(position) ~= b:byte(position) then
      return a:byte(position) < b:byte(position)
    end
  end
  return #a < #b
end

return plain
