-- A grid. A spot is { x, y, rotation }; the occupancy is one string a row, "#" for a covered cell.
-- Rows are stored in bands, so that a move in a large grid reads and writes only a few of them.

local budget = require("runtime.budget")
local constants = require("constants")
local footprint = require("rules.footprint")
local refusal = require("runtime.refusal")

local grid = { spot_field = "x", repacked_by_sort = true }

local ROWS_IN_BAND = constants.ROWS_IN_BAND

-- Returns a band of rows, counted from 0, making an empty one if none is stored.
local function band_of(copy, container, number)
  local band = copy:occupancy(container.id, number)
  if not band then
    local empty_row = ("."):rep(container.spec.width)
    band = {}
    for y = 1, math.min(container.spec.height - number * ROWS_IN_BAND, ROWS_IN_BAND) do
      band[y] = empty_row
    end
    copy:set_occupancy(container.id, band, number)
  end
  return band
end

-- Returns all the rows, for reading. The first band is always stored, because it shows if there may be more.
local function rows_of(copy, container)
  local first_band = band_of(copy, container, 0)
  if container.spec.height <= ROWS_IN_BAND then
    return first_band
  end
  return setmetatable({}, {
    __index = function(rows, y)
      rows[y] = band_of(copy, container, math.floor((y - 1) / ROWS_IN_BAND))[(y - 1) % ROWS_IN_BAND + 1]
      return rows[y]
    end,
  })
end

local function is_free(rows, shape, x, y)
  for checked, run in ipairs(shape.runs) do
    local first = x + run.x + 1
    if rows[y + run.y + 1]:sub(first, first + run.length - 1) ~= run.free then
      budget.spend_searching(checked / 2)
      return false
    end
  end
  budget.spend_searching(#shape.runs / 2)
  return true
end

-- Sets the item's cells in the occupancy. `fill` is "covered" or "free".
local function fill_cells(copy, container, item, fill)
  local spot, number, band = item.spot, 0, band_of(copy, container, 0)
  local runs = footprint.of(copy:rules(item.definition), spot.rotation).runs
  for position, run in ipairs(runs) do
    local x, y = spot.x + run.x, spot.y + run.y
    if position == 1 or y >= (number + 1) * ROWS_IN_BAND then
      number = math.floor(y / ROWS_IN_BAND)
      band = number == 0 and band or band_of(copy, container, number)
      copy:set_occupancy(container.id, band, number)
    end
    local row = y % ROWS_IN_BAND + 1
    band[row] = band[row]:sub(1, x) .. run[fill] .. band[row]:sub(x + run.length + 1)
  end
  budget.spend(#runs)
end

-- Row-major first fit. `string.find` skips along a row to where the shape's first run is free.
-- Returns x and y, or nothing; a third value says that it gave up.
local function first_fit(rows, spec, shape, from_x, from_y)
  local first_run = shape.runs[1]
  for y = from_y, spec.height - shape.height do
    budget.spend_searching(0.5)
    if budget.has_searched_enough() then
      return nil, nil, true
    end
    local x = y == from_y and from_x or 0
    while true do
      local found = rows[y + 1]:find(first_run.free, x + first_run.x + 1, true)
      x = found and found - 1 - first_run.x
      if not x or x + shape.width > spec.width then
        break
      elseif is_free(rows, shape, x, y) then
        return x, y
      end
      x = x + 1
    end
  end
  return nil
end

local function rotations_to_try(container, item)
  local current = item.spot and item.spot.rotation or 0
  return container.spec.auto_rotate and { current, 0, 1, 2, 3 } or { current, 0 }
end

-- Returns the first free spot, or nil. It goes on from where the last search for this shape ended, unless a
-- cell has been freed since, so that a long run of placements stays linear.
function grid.find(copy, container, item, rotations)
  local rows, rules = rows_of(copy, container), copy:rules(item.definition)
  copy.scratch[container] = copy.scratch[container] or {}
  local searched_to = copy.scratch[container]
  for _, rotation in ipairs(rotations or rotations_to_try(container, item)) do
    local shape = footprint.of(rules, rotation)
    local from = searched_to[shape.key] or { x = 0, y = 0 }
    local x, y, gave_up = first_fit(rows, container.spec, shape, from.x, from.y)
    if gave_up then
      return nil
    end
    searched_to[shape.key] = { x = x or 0, y = y or container.spec.height }
    if x then
      return { x = x, y = y, rotation = rotation }
    end
  end
  return nil
end

function grid.objection(copy, container, item, spot)
  local spec, shape = container.spec, footprint.of(copy:rules(item.definition), spot.rotation)
  if spot.x < 0 or spot.y < 0 or spot.x + shape.width > spec.width or spot.y + shape.height > spec.height then
    local message = "%dx%d at (%d, %d) sticks out of '%s', which is %dx%d"
    return refusal.new(
      "INVALID_POSITION",
      message,
      shape.width,
      shape.height,
      spot.x,
      spot.y,
      container.id,
      spec.width,
      spec.height
    )
  elseif not is_free(rows_of(copy, container), shape, spot.x, spot.y) then
    return refusal.new(
      "OCCUPIED",
      "'%s' at (%d, %d) would overlap another item",
      item.definition,
      spot.x,
      spot.y
    )
  end
  return nil
end

function grid.occupy(copy, container, item)
  fill_cells(copy, container, item, "covered")
end

function grid.release(copy, container, item)
  fill_cells(copy, container, item, "free")
  copy.scratch[container] = nil
end

function grid.rank(container, item)
  return item.spot.y * container.spec.width + item.spot.x
end

function grid.overlaps(copy, item, spot, other)
  local shape = footprint.of(copy:rules(item.definition), spot.rotation)
  local other_shape = footprint.of(copy:rules(other.definition), other.spot.rotation)
  return footprint.overlap(shape, spot, other_shape, other.spot)
end

return grid
