-- Recipes for arithmetic, casts and activations. See `pool.apply` for what a recipe returns.
local choose = require("choose")
local pool = require("pool")

local recipes = {}

local KEEPS, SELECTS, BENDS = { keeps = true }, { keeps = true, kinks = true }, { kinks = true }

-- Smooth maps into the part of a function's domain that is far from its poles.
local function positive(x) return nn.sigmoid(x) + 0.5 end
local function inside_one(x) return nn.tanh(x) * 0.8 end

local function either_order(operator, a, b)
  if choose.chance(0.5) then
    return operator(a, b)
  end
  return operator(b, a)
end

for name, nature in pairs({
  add = { growth = 1.5 }, sub = { growth = 1.5 }, mul = { growth = 2 },
  minimum = SELECTS, maximum = SELECTS,
}) do
  recipes[name] = function()
    local x = pool.take({ types = "number" })
    return either_order(nn[name], x, pool.partner(x)), nature
  end
end

function recipes.div()
  local x = pool.take()
  return nn.div(pool.partner(x), positive(x)), { growth = 2 }
end

-- These jump, so their operands are exact. A float divisor is kept from 0, and an integer is not.
for _, name in ipairs({ "floor_div", "mod", "trunc_div", "fmod" }) do
  recipes[name] = function()
    local x = pool.take({ types = "number", exact = true })
    local divisor = pool.partner(x, true)
    if pool.is_float(x) then
      divisor = nn.where(nn.lt(nn.abs(divisor), 0.25), -0.25, divisor)
    end
    return nn[name](x, divisor), { growth = 4, rough = true }
  end
end

function recipes.power()
  local x = pool.take({ types = "number" })
  if not pool.is_float(x) then
    return nn.power(nn.abs(x), pool.shaped(x:dtype(), x:shape()))
  end
  return nn.power(positive(x), nn.tanh(pool.partner(x))), { growth = 2 }
end

local function comparison(name, x)
  return either_order(nn[name], x, pool.partner(x, true))
end

for _, name in ipairs({ "lt", "le", "gt", "ge", "eq", "ne" }) do
  recipes[name] = function()
    return comparison(name, pool.take({ types = "number", exact = true }))
  end
end

for _, name in ipairs({ "logical_and", "logical_or", "logical_xor" }) do
  recipes[name] = function()
    local x = pool.take({ types = "bool" })
    return nn[name](x, pool.partner(x))
  end
end

function recipes.logical_not()
  return nn.logical_not(pool.take({ types = "bool" }))
end

function recipes.bits()
  local x = pool.take({ types = "any", exact = true })
  x = x:dtype() == pool.theme.integer and x or pool.declare(pool.theme.integer, x:shape())
  local other = pool.partner(x)
  local count = pool.integers(x:shape(), -2, 66):cast(x:dtype())
  return {
    nn.bitwise_and(x, other), nn.bitwise_or(other, x), nn.bitwise_xor(nn.bitwise_not(x), other),
    nn.shift_left(x, count), nn.shift_right(x, count),
  }
end

function recipes.where()
  local x = pool.take({ types = "any" })
  local shape = choose.chance(0.6) and x:shape() or choose.narrower(x:shape())
  local condition = choose.chance(0.5) and pool.shaped("bool", shape)
    or comparison("lt", pool.shaped(choose.one({ "f32", "f64", "i32" }), shape, true))
  return either_order(function(a, b) return nn.where(condition, a, b) end, x, pool.partner(x)),
    KEEPS
end

function recipes.blend()
  local x = pool.take()
  return nn.blend(x, pool.partner(x), pool.scalar(x), pool.scalar(x)), { growth = 2 }
end

-- The gradient of a cast rounds, so nothing differentiates through one.
for _, dtype in ipairs(choose.FLOATS) do
  recipes["cast_to_" .. dtype] = function()
    local x = pool.take({ types = "any", exact = true })
    return pool.is_float(x) and nn.cast(x, dtype) or nn.cast(nn.cast(x, "i8"), dtype) / 128,
      { keeps = true, rough = true }
  end
end

for _, dtype in ipairs({ "bool", table.unpack(choose.INTEGERS) }) do
  recipes["cast_to_" .. dtype] = function()
    local x = pool.take({ types = "any", exact = true })
    return nn.cast(pool.is_float(x) and x * 256 or x, dtype)
  end
end

function recipes.fill()
  local x = pool.take({ types = "number" })
  return nn.fill(x:dtype(), x:shape(), pool.scalar(x)) - x, { growth = 1.5 }
end

function recipes.iota()
  local x = pool.take({ types = "number", ranks = { 1, 8 } })
  local ramp = nn.iota(x:dtype(), x:dim(-1))
  return x + (pool.is_float(x) and ramp / math.max(x:dim(-1), 1) or ramp), { growth = 1.5 }
end

local function alpha() return { alpha = choose.maybe(choose.one({ 0, 0.25, 1.5 })) } end
local function alpha_and_beta() return { alpha = choose.maybe(-1.5), beta = choose.maybe(0.5) } end

-- Bounds are binary fractions, which every float type holds exactly.
local activations = {
  abs = { nature = SELECTS },
  neg = { nature = KEEPS },
  reciprocal = { domain = positive },
  sqrt = { domain = positive },
  exp = { domain = inside_one },
  log = { domain = positive },
  erf = {},
  ceil = { jumps = true, nature = KEEPS },
  floor = { jumps = true, nature = KEEPS },
  round = { jumps = true, nature = KEEPS },
  sin = { domain = nn.atan },
  cos = { domain = nn.atan },
  tan = { domain = inside_one },
  asin = { domain = inside_one },
  acos = { domain = inside_one },
  atan = {},
  sinh = { domain = nn.atan },
  cosh = { domain = nn.atan },
  tanh = {},
  asinh = {},
  acosh = { domain = function(x) return positive(x) + 1 end },
  atanh = { domain = inside_one },
  affine = { nature = { frail = true }, options = alpha_and_beta },
  scaled_tanh = { options = alpha_and_beta },
  pow = {
    domain = positive,
    options = function() return { exponent = choose.one({ 0, 1, 2, 3, -1, 0.5, -0.5, 1.7 }) } end,
  },
  relu = {
    nature = BENDS,
    options = function() return choose.one({ {}, { alpha = 0.125 }, { upper_bound = 0.75 } }) end,
  },
  thresholded_relu = { jumps = true, nature = KEEPS, options = alpha },
  clip = {
    nature = SELECTS,
    options = function() return { min = choose.maybe(-0.5), max = choose.maybe(0.75) } end,
  },
  elu = { nature = BENDS, options = alpha },
  celu = { nature = BENDS, options = alpha },
  gelu = { options = function() return { approximate = choose.maybe("tanh") } end },
  sigmoid = {},
  softplus = {},
  softsign = { nature = BENDS },
  swish = { options = alpha },
  mish = {},
  -- These two round before their kinks, so their slopes are drawn only well between them.
  hard_sigmoid = {
    nature = { rough = true },
    options = function() return { alpha = choose.maybe(0.375) } end,
    slope_domain = nn.tanh,
  },
  hard_swish = { nature = { rough = true }, slope_domain = nn.tanh },
}

local function argument(activation, is_exact)
  local x = pool.take({ exact = is_exact or activation.jumps })
  return activation.domain and activation.domain(x) or x
end

local function draw_options(activation)
  return activation.options and activation.options()
end

local names = {}
for name, activation in pairs(activations) do
  names[#names + 1] = name
  recipes[name] = function()
    return nn[name](argument(activation), draw_options(activation)), activation.nature
  end
end

function recipes.activation()
  local name = choose.one(names)
  local activation = activations[name]
  return nn.activation(argument(activation), name, draw_options(activation)), activation.nature
end

function recipes.activation_backward()
  local name = choose.one(names)
  local activation = activations[name]
  local x = argument(activation, activation.nature and activation.nature.kinks)
  x = activation.slope_domain and activation.slope_domain(x) or x
  return nn.activation_backward(x, pool.partner(x), name, draw_options(activation)),
    { growth = 2, frail = true }
end

-- Scales that are powers of two divide exactly, so both sides meet the same ties.
function recipes.quantize()
  local x = pool.take({ exact = true, ranks = { 1, 7 }, filled = true })
  local axis, dtype = math.random(0, x:rank() - 1), choose.one({ "u8", "i8" })
  local by = { axis = axis, block = choose.maybe(choose.size(32)), zero_point = math.random(0, 15) }
  local shape = by.block and x:shape() or choose.one({ {}, { x:dim(axis) } })
  if by.block then
    shape[axis + 1] = (x:dim(axis) + by.block - 1) // by.block
  end
  local scale = nn.power(2, pool.integers(shape, 0, 5):cast("i32")):cast(x:dtype()) / 64
  local bytes = x:quantize(scale, { axis = axis, block = by.block, zero_point = by.zero_point,
    dtype = dtype, bits = choose.one({ 8, 8, 4 }) })
  return choose.chance(0.3) and bytes or bytes:dequantize(scale, by), { rough = true }
end

function recipes.relu_grad()
  local x = pool.take({ exact = true })
  return nn.relu_grad(x, pool.partner(x)), KEEPS
end

return recipes
