-- Recipes for convolution and pooling. See `pool.apply` for what a recipe returns.
local choose = require("choose")
local pool = require("pool")

local recipes = {}

local function take_images(wanted)
  wanted = wanted or {}
  wanted.ranks = choose.chance(0.5) and { 4, 4 } or { 3, 5 }
  wanted.filled = true
  local x = pool.take(wanted)
  if pool.theme.has_empties then
    return nn.slice(x, { stop = 0 })
  end
  return x
end

-- Options and sizes for a window that fits `x`. With `is_pooling` none holds only padding.
local function draw_window(x, is_pooling)
  local options, window = { stride = {}, dilation = {}, pad = {} }, {}
  local is_plain = choose.chance(0.5)
  for i = 1, x:rank() - 2 do
    local size = x:dim(i + 1)
    local taps = choose.one(x:rank() == 5 and { 1, 2, 3 } or { 1, 1, 2, 3, 3, 3, 4, 5 })
    local dilation = is_plain and 1 or math.min(choose.one({ 1, 1, 2, 3 }), size)
    local reach = dilation * (taps - 1) + 1
    local most = is_pooling and reach - 1 or reach
    local before = is_plain and reach // 2 or math.random(0, most)
    local after = is_plain and (reach - 1) // 2 or math.random(0, most)
    window[i], options.dilation[i] = taps, dilation
    options.stride[i] = choose.one({ 1, 1, 1, 2, 2, 3 })
    options.pad[i] = { before, math.max(after, reach - size - before) }
  end
  options.pad = choose.chance(0.15) and "same" or options.pad
  return options, window
end

-- The options, the shape of the weights and the number of terms in each sum.
local function draw_convolution(x, is_transposed)
  local options, window = draw_window(x, false)
  local channels = x:dim(1)
  local groups = choose.one({ 1, 1, 1, 2, 3, channels })
  groups = channels % groups == 0 and groups or 1
  local room = 2 * pool.theme.limit * channels // math.max(pool.count(x), channels)
  local filters = groups == channels and groups > 1 and choose.one({ 1, 1, 2 })
    or choose.size(math.min(room, 100000 // (channels * choose.count_of(window))) // groups)
  options.groups, options.flip = groups, choose.chance(0.2)
  if is_transposed and options.pad ~= "same" then
    options.output_pad = choose.list(#window, function(i)
      local pad, reach = options.pad[i], options.dilation[i] * (window[i] - 1) + 1
      local size = (x:dim(i + 1) - 1) * options.stride[i] + reach - pad[1] - pad[2]
      return math.max(math.random(0, options.stride[i] - 1), 1 - size)
    end)
  end
  local shape = is_transposed and { channels, filters, table.unpack(window) }
    or { filters * groups, channels // groups, table.unpack(window) }
  return options, shape, channels // groups * choose.count_of(window), filters * groups
end

local function summing(terms)
  return { growth = math.sqrt(terms), frail = true }
end

for name, is_transposed in pairs({ conv = false, deconv = true }) do
  local limit = function() return pool.theme.limit // (is_transposed and 2 or 1) end

  recipes[name] = function()
    local x = take_images({ limit = limit() })
    local options, shape, terms, filters = draw_convolution(x, is_transposed)
    options.bias = choose.chance(0.5) and pool.parameter(x:dtype(), { filters }) or nil
    return nn[name](x, pool.parameter(x:dtype(), shape), options), { growth = math.sqrt(terms) }
  end

  local function draw_backward()
    local x = take_images({ limit = limit() })
    local options, shape = draw_convolution(x, is_transposed)
    local y = nn[name](x, nn.fill(x:dtype(), shape, 0), options)
    return x, pool.shaped(x:dtype(), y:shape()), options, shape
  end

  recipes[name .. "_backward_data"] = function()
    local x, dy, options, shape = draw_backward()
    options.shape = x:shape()
    return nn[name .. "_backward_data"](dy, pool.parameter(x:dtype(), shape), options),
      summing(choose.count_of(shape) // x:dim(1))
  end

  recipes[name .. "_backward_filter"] = function()
    local x, dy, options, shape = draw_backward()
    options.shape = shape
    return nn[name .. "_backward_filter"](x, dy, options), summing(pool.count(dy) // dy:dim(1))
  end

  recipes[name .. "_backward_bias"] = function()
    local dy = take_images()
    return nn[name .. "_backward_bias"](dy), summing(pool.count(dy) // dy:dim(1))
  end
end

function recipes.conv_bias_activation()
  local x = take_images({ limit = pool.theme.limit })
  local options, shape, terms, filters = draw_convolution(x, false)
  local w = pool.parameter(x:dtype(), shape)
  options.z = choose.chance(0.7) and pool.shaped(x:dtype(), nn.conv(x, w, options):shape()) or nil
  options.bias = pool.parameter(x:dtype(), { filters })
  options.alpha1, options.alpha2 = choose.maybe(pool.scalar(x)), choose.maybe(pool.scalar(x))
  options.activation = choose.one({ "relu", "swish", function(y) return y:abs() * 0.5 + y end })
  return nn.conv_bias_activation(x, w, options), { growth = math.sqrt(terms), kinks = true }
end

-- Direct sums of small whole numbers are exact, so these layers can be differentiated through
-- their kinks, of which they meet many, and many ties.
function recipes.whole_layers()
  local x = nn.round(take_images({ exact = true, smooth = true, limit = pool.theme.limit }) * 2)
  local options, shape, terms = draw_convolution(x, false)
  options.algorithm = "direct"
  local w = nn.round(pool.parameter(x:dtype(), shape) * 2)
  local y = nn.relu(nn.conv(x, w, options))
  local pooling, window = draw_window(y, true)
  pooling.window = window
  y = choose.chance(0.5) and nn.max_pool(y, pooling) or y
  local gradients = nn.gradients(y, { x, w }, { dx = pool.declare(x:dtype(), y:shape()) })
  return { y, table.unpack(gradients) }, summing(math.max(terms, pool.count(y) // y:dim(1)))
end

local function draw_pooling(x)
  local options, window = draw_window(x, true)
  options.window, options.ceil = window, choose.chance(0.3)
  return options
end

function recipes.max_pool()
  local x = take_images()
  return nn.max_pool(x, draw_pooling(x)), { keeps = true, kinks = true, frail = true }
end

function recipes.max_pool_index()
  local x = take_images({ exact = true })
  return nn.max_pool_index(x, draw_pooling(x))
end

-- The higher derivatives of a norm have a pole at the origin.
function recipes.lp_pool()
  local x = take_images()
  local options = draw_pooling(x)
  options.p = choose.maybe(choose.one({ 1, 3 }))
  return nn.lp_pool(nn.sigmoid(x) + 0.25, options), { growth = 4 }
end

function recipes.max_pool_backward()
  local x = take_images({ exact = true })
  local options = draw_pooling(x)
  local dy = pool.shaped(x:dtype(), nn.max_pool(x, options):shape())
  return nn.max_pool_backward(x, dy, options), { growth = 2 }
end

local function draw_average()
  local x = take_images()
  local options = draw_pooling(x)
  options.count_pad = choose.chance(0.5)
  return nn.avg_pool(x, options), options, x
end

function recipes.avg_pool()
  return draw_average(), { frail = true }
end

function recipes.avg_pool_backward()
  local y, options, x = draw_average()
  options.shape = x:shape()
  return nn.avg_pool_backward(pool.shaped(y:dtype(), y:shape()), options), { frail = true }
end

function recipes.im2col()
  local x = take_images({ types = "any", limit = pool.theme.limit // 4 })
  local options, window = draw_window(x, false)
  options.window = window
  return nn.im2col(x, options), { keeps = true, frail = true }
end

function recipes.col2im()
  local x = take_images({ limit = pool.theme.limit // 4 })
  local options, window = draw_window(x, false)
  options.window = window
  local columns = pool.shaped(x:dtype(), nn.im2col(x, options):shape())
  options.shape = x:shape()
  return nn.col2im(columns, options), { growth = 3, frail = true }
end

return recipes
