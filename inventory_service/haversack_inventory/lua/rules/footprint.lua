-- The cells that an item covers at a rotation, as horizontal runs, top row first.

local budget = require("runtime.budget")
local request = require("runtime.request")

local footprint = {}

-- Caches shapes by rules table and rotation. The keys are weak, so shapes go when their rules do.
local known = setmetatable({}, { __mode = "k" })

local function new_run(x, y, length)
  return { x = x, y = y, length = length, free = ("."):rep(length), covered = ("#"):rep(length) }
end

local function rotated_clockwise(rows)
  local rotated = {}
  for column = 1, #rows[1] do
    local cells = {}
    for row = #rows, 1, -1 do
      cells[#cells + 1] = rows[row]:sub(column, column)
    end
    rotated[column] = table.concat(cells)
  end
  return rotated
end

local function of_shape(rows, rotation)
  for _ = 1, rotation do
    rows = rotated_clockwise(rows)
  end
  local runs = {}
  for y, row in ipairs(rows) do
    for first, cells in row:gmatch("()(#+)") do
      runs[#runs + 1] = new_run(first - 1, y - 1, #cells)
    end
  end
  return { width = #rows[1], height = #rows, runs = runs, key = table.concat(rows, "/") }
end

local function of_rectangle(width, height)
  local runs = {}
  for y = 1, height do
    runs[y] = new_run(0, y - 1, width)
  end
  return { width = width, height = height, runs = runs, key = width * 1000 + height }
end

-- Returns { width, height, runs, key }. Equal keys mean equal cells.
function footprint.of(rules, rotation)
  known[rules] = known[rules] or {}
  local shape = known[rules][rotation]
  if not shape then
    if rules.shape then
      shape = of_shape(rules.shape, rotation)
    elseif rotation % 2 == 1 then
      shape = of_rectangle(rules.height, rules.width)
    else
      shape = of_rectangle(rules.width, rules.height)
    end
    known[rules][rotation] = shape
  end
  if shape.paid_in ~= request.nonce then -- Every call pays, so that no refusal depends on the cache.
    shape.paid_in = request.nonce
    budget.spend_searching(
      #shape.runs + (rules.shape and (1 + rotation) * shape.width * shape.height / 4 or 0)
    )
  end
  return shape
end

function footprint.area(rules)
  local cells = 0
  for _, run in ipairs(footprint.of(rules, 0).runs) do
    cells = cells + run.length
  end
  return cells
end

function footprint.overlap(a, a_spot, b, b_spot)
  budget.spend(#a.runs * #b.runs / 8)
  for _, a_run in ipairs(a.runs) do
    for _, b_run in ipairs(b.runs) do
      local a_left, b_left = a_spot.x + a_run.x, b_spot.x + b_run.x
      local same_row = a_spot.y + a_run.y == b_spot.y + b_run.y
      if same_row and a_left < b_left + b_run.length and b_left < a_left + a_run.length then
        return true
      end
    end
  end
  return false
end

return footprint
