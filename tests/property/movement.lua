-- Recipes for the operators that move elements. See `pool.apply` for what a recipe returns.
local choose = require("choose")
local pool = require("pool")

local recipes = {}

local KEEPS, REPEATS = { keeps = true }, { keeps = true, frail = true }

-- Any tensor that has an axis, and one of its axes.
local function with_axis(is_filled)
  local x = pool.take({ types = "any", ranks = { 1, 6 }, filled = is_filled })
  return x, math.random(x:rank()) - 1
end

local function resized(x, axis, size)
  local shape = x:shape()
  shape[axis + 1] = size
  return shape
end

function recipes.reshape()
  local x = pool.take({ types = "any" })
  local shape = choose.list(math.random(4), function() return 1 end)
  local place = 1
  for _, size in ipairs(x:shape()) do
    for _, factor in ipairs({ 2, 3, 4, size }) do
      factor = factor > 0 and size % factor == 0 and factor or size
      place = math.min(place + (choose.chance(0.3) and 1 or 0), #shape)
      shape[place], size = shape[place] * factor, factor > 0 and size // factor or 1
    end
  end
  return nn.reshape(x, shape), KEEPS
end

function recipes.transpose()
  local x = pool.take({ types = "any" })
  return nn.transpose(x, choose.order(x:rank())), KEEPS
end

function recipes.broadcast()
  local x = pool.take({ types = "any", ranks = { 0, 5 }, limit = pool.theme.limit // 2 })
  local shape = x:shape()
  table.insert(shape, 1, 1)
  for axis, size in ipairs(shape) do
    local room = pool.theme.limit // math.max(choose.count_of(shape), 1)
    shape[axis] = size == 1 and choose.size(room) or size
  end
  return nn.broadcast(x, shape), REPEATS
end

function recipes.flip()
  local x = with_axis()
  return nn.flip(x, { axes = choose.maybe((choose.axes(x))) }), KEEPS
end

function recipes.slice()
  local x, axis = with_axis()
  local size, step = x:dim(axis), choose.one({ 1, 1, 1, 2, 3, -1, -2 })
  local low, high = math.random(0, size // 3), math.random(size - size // 3, size + 1)
  return nn.slice(x, {
    axis = axis,
    start = choose.maybe(step > 0 and low or high),
    stop = choose.maybe(step > 0 and high or low - size - 1),
    step = step,
  }), KEEPS
end

function recipes.concat()
  local x, axis = with_axis()
  local pieces = choose.list(math.random(3), function()
    local size = choose.chance(0.5) and x:dim(axis) or choose.size(x:dim(axis) + 2) - 1
    return pool.shaped(x:dtype(), resized(x, axis, size))
  end)
  table.insert(pieces, math.random(#pieces + 1), x)
  return nn.concat(pieces, { axis = axis }), KEEPS
end

function recipes.split()
  local x, axis = with_axis()
  local first = math.random(0, x:dim(axis))
  local second = math.random(0, x:dim(axis) - first)
  local sizes = { first, second, x:dim(axis) - first - second }
  return nn.split(x, { axis = axis, sizes = sizes }), KEEPS
end

function recipes.pad()
  local mode = choose.one({ "constant", "constant", "constant", "edge", "reflect", "wrap" })
  local x = with_axis(mode ~= "constant")
  local pad = choose.list(x:rank(), function()
    return choose.chance(1.5 / x:rank()) and { math.random(0, 3), math.random(0, 3) } or 0
  end)
  local value = mode == "constant" and x:dtype() ~= "bool" and choose.maybe(pool.scalar(x)) or nil
  return nn.pad(x, { pad = pad, mode = mode, value = value }), REPEATS
end

function recipes.gather()
  local x, axis = with_axis(true)
  local size = x:dim(axis)
  local indices = pool.integers(choose.shape(math.random(0, 2), size + 3), -size, size - 1)
  return nn.gather(x, indices, { axis = axis }), REPEATS
end

local function scattered(x, axis)
  local size = x:dim(axis)
  local count = choose.size(size + 3)
  local values = pool.shaped(x:dtype(), resized(x, axis, count), true)
  return nn.scatter(x, pool.integers({ count }, -size, size - 1), values, { axis = axis })
end

function recipes.scatter()
  return scattered(with_axis(true)), KEEPS
end

function recipes.scatter_in_place()
  local model, axis = with_axis(true)
  local cache = pool.claim_inout(model:dtype(), model:shape())
  local y = scattered(cache, axis)
  nn.update(cache, y)
  return choose.one({ { nn.flip(y) }, { nn.flip(cache) }, {} }), KEEPS
end

-- Returns how a scatter of `count` values combines them, and the nature of its result.
local function draw_combination(count)
  local reduce = choose.one({ "none", "sum", "min", "max", count <= 4 and "prod" or nil })
  if reduce == "sum" or reduce == "prod" then
    return reduce, { growth = math.sqrt(count + 1), frail = true }
  end
  return reduce, { keeps = true, kinks = reduce ~= "none" }
end

function recipes.elements()
  local x, axis = with_axis(true)
  local size = x:dim(axis)
  local shape = choose.list(x:rank(), function(i)
    return i == axis + 1 and choose.size(size + 3) or choose.maybe(x:dim(i - 1)) or 1
  end)
  local indices = pool.integers(choose.narrower(shape), -size, size - 1):broadcast(shape)
  local reduce, nature = draw_combination(shape[axis + 1])
  local values = pool.shaped(x:dtype(), shape, true)
  nature.frail = true
  return {
    nn.gather_elements(x, indices, { axis = axis }),
    nn.scatter_elements(x, indices, values, { axis = axis, reduce = reduce }),
  }, nature
end

-- Coordinates that are drawn at random, or else those of a slice, which become a view.
local function draw_coordinates(x, batch_rank)
  local depth = math.random(math.min(x:rank() - batch_rank, 3))
  local is_slice, shape = choose.chance(0.5), { table.unpack(x:shape(), 1, batch_rank) }
  local ranges = choose.list(depth, function(i)
    local size = x:dim(batch_rank + i - 1)
    local range = nn.iota("i64", size):slice({ start = size // 3, step = choose.one({ 1, 2, -1 }) })
    shape[batch_rank + i] = is_slice and range:dim(0) or math.random(math.min(size, 3))
    return range
  end)
  shape[#shape + 1] = 1
  return nn.concat(choose.list(depth, function(i)
    local size = x:dim(batch_rank + i - 1)
    local along = choose.list(depth + 2 - i, function(j) return j == 1 and -1 or 1 end)
    return is_slice and ranges[i]:reshape(along):broadcast(shape)
      or pool.integers(shape, -size, size - 1):cast("i64")
  end), { axis = -1 })
end

function recipes.nd()
  local x = with_axis(true)
  local options = { batch_rank = choose.maybe(math.random(x:rank()) - 1) }
  local indices = draw_coordinates(x, options.batch_rank or 0)
  local gathered = nn.gather_nd(x, indices, options)
  local nature
  options.reduce, nature = draw_combination(math.min(pool.count(indices), 27))
  nature.frail = true
  local values = pool.shaped(x:dtype(), gathered:shape(), true)
  return { gathered, nn.scatter_nd(x, indices, values, options) }, nature
end

-- The points are odd multiples of a binary fraction, which keeps their positions exact.
function recipes.grid_sample()
  local x = pool.take({ ranks = { 3, 5 }, filled = true, limit = 4000 })
  local space = x:rank() - 2
  local shape = { x:dim(0), table.unpack(choose.shape(space, 20)) }
  shape[#shape + 1] = space
  local grid = (pool.integers(shape, -48, 47):cast(x:dtype()) * 2 + 1) / 64
  return nn.grid_sample(x, grid, {
    mode = choose.one({ "linear", "nearest", "cubic" }),
    padding = choose.one({ "zeros", "border", "reflection" }),
    align_corners = choose.chance(0.5),
  }), { growth = 2, frail = true }
end

function recipes.resize()
  local is_linear = choose.chance(0.5)
  local x = pool.take({ types = is_linear and "float" or "any", ranks = { 3, 5 }, filled = true })
  return nn.resize(x, {
    size = choose.list(x:rank() - 2, function(i) return math.random(2 * x:dim(i + 1)) end),
    mode = is_linear and "linear" or nil,
    align_corners = is_linear and choose.chance(0.5),
  }), { keeps = not is_linear, frail = true }
end

function recipes.stop_gradient()
  return nn.stop_gradient(pool.take({ types = "any" })), KEEPS
end

return recipes
