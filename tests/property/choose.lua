-- Random choices of sizes, shapes, axes and memory layouts.
local choose = {}

-- Below, at and above the widths of vectors and register tiles.
local SIZES = { 1, 1, 2, 2, 3, 3, 4, 5, 6, 7, 8, 9, 12, 15, 16, 17, 24, 31, 32, 33, 48, 64, 65, 97 }

choose.FLOATS = { "f64", "f32", "f16", "bf16" }
choose.INTEGERS = { "i64", "i32", "i8", "u8" }

function choose.chance(probability)
  return math.random() < probability
end

function choose.one(list)
  return list[math.random(#list)]
end

-- The value, or nil so that an option takes its default.
function choose.maybe(value)
  return choose.chance(0.5) and value or nil
end

function choose.list(count, entry)
  local list = {}
  for i = 1, count do
    list[i] = entry(i)
  end
  return list
end

function choose.count_of(shape)
  local count = 1
  for _, size in ipairs(shape) do
    count = count * size
  end
  return count
end

function choose.size(limit)
  local size = choose.one(SIZES)
  return size <= limit and size or math.random(math.max(limit, 1))
end

-- The axes from 0, shuffled.
function choose.order(rank)
  local order = {}
  for axis = 0, rank - 1 do
    table.insert(order, math.random(axis + 1), axis)
  end
  return order
end

-- A shape of at most `limit` elements. With `is_full`, of nearly that many.
function choose.shape(rank, limit, is_full)
  local shape = {}
  for position, axis in ipairs(choose.order(rank)) do
    local size = choose.size(limit // (1 << (rank - position)))
    shape[axis + 1] = is_full and position == rank and limit or size
    limit = limit // size
  end
  return shape
end

-- One or more axes, and the number of elements that they span.
function choose.axes(x)
  local axes, count = {}, 1
  for position, axis in ipairs(choose.order(x:rank())) do
    if position == 1 or choose.chance(0.4) then
      axes[#axes + 1] = choose.chance(0.3) and axis - x:rank() or axis
      count = count * x:dim(axis)
    end
  end
  return axes, count
end

-- A shape that broadcasts to `shape`.
function choose.narrower(shape)
  local first = choose.chance(0.7) and 1 or math.random(#shape + 1)
  return choose.list(#shape - first + 1, function(i)
    return choose.chance(0.4) and 1 or shape[first + i - 1]
  end)
end

-- The memory options of a declaration. Only a tensor that is not written may overlap itself.
function choose.memory(shape, is_written)
  if choose.chance(0.4) then
    return nil
  elseif #shape >= 3 and choose.chance(0.6) then
    return { layout = "channels_last" }
  end
  local strides, stride = {}, choose.one({ 1, 1, 1, 2, 3 })
  local order = choose.order(#shape)
  if choose.chance(0.5) then
    table.sort(order, function(a, b) return a > b end)
  end
  for _, axis in ipairs(order) do
    local overlaps = not is_written and choose.chance(0.08)
    strides[axis + 1] = overlaps and math.random(0, 1) or stride
    stride = stride * math.max(shape[axis + 1], 1) + choose.one({ 0, 0, 1, 5 })
  end
  return { strides = strides }
end

return choose
