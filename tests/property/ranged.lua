-- Random kernels whose sizes have ranges. `verify` runs this again for each choice of sizes, so no
-- draw may depend on a size's value: `ranged` says which axes of a tensor have one.
--
--   nncc verify tests/property/ranged.lua -D seed=1 -D n=1..70 -D m=1..5 -D k=0..9
local choose = require("choose")

local N, M, K = nn.param("n", 7), nn.param("m", 3), nn.param("k", 2)
local KERNELS_PER_SEED = 6

local names, sources, is_smooth

local function name(stem)
  names = names + 1
  return stem .. names
end

-- Every value has three axes, none of them empty.
local function value(x, ranged)
  return { x = x, ranged = ranged }
end

local function with(list, axis, entry)
  local copy = { table.unpack(list) }
  copy[axis + 1] = entry
  return copy
end

local function input(shape, dtype)
  local memory = #shape >= 3 and choose.chance(0.3) and { layout = "channels_last" } or nil
  local x = nn.input(name("x"), dtype or "f32", shape, memory)
  sources[#sources + 1] = not dtype and x or nil
  return x
end

local function weight(shape)
  local w = nn.weight(name("w"), "f32", shape)
  sources[#sources + 1] = w
  return w
end

local function any_axis()
  return math.random(3) - 1
end

local function moved(v, order)
  return value(v.x:transpose(order), choose.list(3, function(i) return v.ranged[order[i] + 1] end))
end

-- `v` with a fixed size along `axis`.
local function fixed_at(v, axis)
  for _, other in ipairs({ axis, 0, 1, 2 }) do
    if not v.ranged[other + 1] then
      return moved(v, with(with({ 0, 1, 2 }, axis, other), other, axis))
    end
  end
  local shape = with(v.x:shape(), axis, choose.size(17))
  local mean = v.x:mean({ axes = { axis }, keep_dims = true })
  return value(mean + input(shape), with(v.ranged, axis, false))
end

local recipes = {}

function recipes.transpose(v)
  return moved(v, choose.order(3))
end

function recipes.partner(v)
  local shape = choose.list(3, function(i) return choose.chance(0.7) and v.x:dim(i - 1) or 1 end)
  return value(choose.one({ nn.add, nn.mul })(v.x, input(shape)), v.ranged)
end

function recipes.scaled(v)
  return value(v.x * 3 / v.x:dim(any_axis()) + 1 / (K + 1), v.ranged)
end

function recipes.linear(v)
  v = fixed_at(v, 2)
  local columns = choose.size(97)
  local w = weight({ columns, v.x:dim(2) })
  return value(v.x:linear(w, { bias = weight({ columns }) }), v.ranged)
end

function recipes.narrow_linear(v)
  v = fixed_at(v, 2)
  local x, shape = v.x:linear(weight({ 64, v.x:dim(2) })), { choose.one({ 24, 70 }), 64 }
  local w = choose.chance(0.3) and nn.weight(name("w"), "f16", shape):cast("f32")
    or nn.weight(name("w"), "i8", shape)
      :dequantize(nn.weight(name("w"), "f32", { shape[1] }) / 64, { axis = 0 })
  return value(x:linear(w), v.ranged)
end

-- The bytes are inputs, so that no rounding decides them.
function recipes.bytes(v)
  local depth = choose.one({ 8, 13, 64, N })
  local a = input({ v.x:dim(0), v.x:dim(1), depth }, "u8")
  local b = input({ depth, v.x:dim(2) }, "i8")
  nn.output(name("y"), nn.matmul(a, b, { a_zero_point = 3, b_zero_point = choose.maybe(-2) }))
  return v
end

function recipes.byte_conv(v)
  local channels = choose.one({ 3, 8, 16 })
  local groups = choose.chance(0.3) and channels or 1
  local x = input({ v.x:dim(0), channels, choose.one({ 6, M }), choose.one({ 9, N }) }, "u8")
  local w = nn.weight(name("w"), "i8", { 2 * channels, channels // groups, 3, 3 })
  nn.output(name("y"), nn.conv(x, w, { pad = 1, groups = groups, x_zero_point = 5 }))
  return v
end

function recipes.attention(v)
  local keys = input({ v.x:dim(0), choose.one({ N, M, N + K }), v.x:dim(2) })
  if choose.chance(0.4) and not v.ranged[3] then
    return value(nn.attention(v.x, keys, keys, { causal = choose.chance(0.6) }), v.ranged)
  end
  local scores = v.x:matmul(keys:transpose({ 0, 2, 1 })) / 8
  if choose.chance(0.5) then
    local rows = nn.iota("i32", v.x:dim(1)):reshape({ -1, 1 })
    scores = nn.where(nn.le(nn.iota("i32", keys:dim(1)), rows), scores, -math.huge)
  end
  return value(scores:softmax():matmul(keys), v.ranged)
end

function recipes.normalize(v)
  local options = { axes = (choose.axes(v.x)) }
  local operator = choose.one({ "softmax", "log_softmax", "layer_norm" })
  options.epsilon = operator == "layer_norm" and 0.25 or nil
  return value(nn[operator](v.x, options), v.ranged)
end

function recipes.reduce(v)
  local operator = choose.one({ "sum", "mean", "max", "norm1" })
  is_smooth = is_smooth and (operator == "sum" or operator == "mean")
  local reduced = nn.reduce(v.x, operator, { axes = (choose.axes(v.x)), keep_dims = true })
  return value(v.x - nn.tanh(reduced / 16), v.ranged)
end

-- The padding leaves a window for every length.
local function draw_window(rank, is_pooling)
  local options, window = { stride = {}, dilation = {}, pad = {} }, {}
  local is_plain = choose.chance(0.5)
  for i = 1, rank do
    window[i] = is_plain and 3 or math.random(5)
    options.dilation[i] = (is_plain or is_pooling) and 1 or math.random(2)
    options.stride[i] = is_plain and 1 or math.random(3)
    local reach = options.dilation[i] * (window[i] - 1)
    local before = is_plain and 1 or math.random(0, reach)
    options.pad[i] = { before, reach - before }
  end
  options.pad = choose.chance(0.3) and "same" or options.pad
  return options, window
end

local function convolved(x, operator)
  local options, window = draw_window(x:rank() - 2)
  local channels = x:dim(1)
  options.groups = choose.chance(0.3) and channels or 1
  local filters = options.groups > 1 and channels or choose.size(48)
  if operator == "deconv" then
    options.pad = nil
    local w = weight({ channels, filters // options.groups, table.unpack(window) })
    return nn.deconv(x, w, options)
  end
  return nn.conv(x, weight({ filters, channels // options.groups, table.unpack(window) }), options)
end

function recipes.conv(v)
  v = fixed_at(v, 1)
  return value(convolved(v.x, choose.one({ "conv", "conv", "deconv" })), v.ranged)
end

function recipes.image(v)
  v = fixed_at(v, 1)
  local image = v.x:reshape({ v.x:dim(0), v.x:dim(1), v.x:dim(2), 1 })
  image = image * input({ 1, v.x:dim(1), 1, choose.one({ 5, 12, M }) })
  return value(convolved(image, "conv"):tanh():mean({ axes = { 3 } }), v.ranged)
end

function recipes.pool(v)
  local options, window = draw_window(1, true)
  options.window = window
  local operator = choose.one({ "max_pool", "avg_pool" })
  options.count_pad = operator == "avg_pool" and choose.chance(0.5) or nil
  is_smooth = is_smooth and operator == "avg_pool"
  return value(nn[operator](v.x, options), v.ranged)
end

function recipes.concat(v)
  local axis, is_ranged = any_axis(), choose.chance(0.6)
  local pieces = { input(with(v.x:shape(), axis, is_ranged and choose.one({ K, M }) or 3)) }
  table.insert(pieces, math.random(2), v.x)
  is_ranged = is_ranged or v.ranged[axis + 1]
  return value(nn.concat(pieces, { axis = axis }), with(v.ranged, axis, is_ranged))
end

function recipes.slice(v)
  local axis = any_axis()
  local options = choose.one({ { start = -1 }, { start = -4 }, { stop = 5 }, { step = 2 },
    { step = -1 }, { start = v.x:dim(axis) // 2 } })
  options.axis = axis
  return value(nn.slice(v.x, options), v.ranged)
end

function recipes.pad(v)
  local pad = with({ 0, 0, 0 }, any_axis(), { math.random(0, 3), math.random(0, 3) })
  return value(nn.pad(v.x, { pad = pad, mode = choose.one({ "constant", "edge" }) }), v.ranged)
end

function recipes.gather(v)
  local axis, is_ranged = any_axis(), choose.chance(0.5)
  local indices = input({ is_ranged and N or 4 }, "i32") % v.x:dim(axis)
  return value(v.x:gather(indices, { axis = axis }), with(v.ranged, axis, is_ranged))
end

function recipes.positions(v)
  v = fixed_at(v, 2)
  local rows = weight({ 9, v.x:dim(2) }):gather(nn.iota("i64", v.x:dim(1)) % 9)
  return value(v.x + rows, v.ranged)
end

function recipes.cumsum(v)
  return value(nn.cumsum(v.x, { axis = any_axis(), reverse = choose.chance(0.3) }) / 4, v.ranged)
end

function recipes.join(v)
  v = fixed_at(v, 2)
  local rows = v.x:reshape({ -1, v.x:dim(2) }):linear(weight({ 20, v.x:dim(2) }))
  if choose.chance(0.3) then
    nn.output(name("y"), rows + 4)
  end
  return value(rows:reshape(with(v.x:shape(), 2, 20)), v.ranged)
end

function recipes.rnn(v)
  v = fixed_at(v, 2)
  local cell = choose.one({ "tanh", "gru", "lstm" })
  local hidden, is_double = choose.size(17), choose.chance(0.3)
  local rows = (({ gru = 3, lstm = 4 })[cell] or 1) * hidden
  local layers = choose.list(is_double and 2 or 1, function()
    return { w = weight({ rows, v.x:dim(2) }), r = weight({ rows, hidden }) / 2 }
  end)
  local results = nn.rnn(v.x, layers, { cell = cell, bidirectional = is_double })
  nn.output(name("y"), results.h + 4)
  return value(results.y, v.ranged)
end

function recipes.update(v)
  local state = nn.inout(name("state"), "f32", v.x:shape())
  nn.update(state, choose.one({ state, nn.flip(state) }) + v.x + 4)
  return v
end

local in_turn = {}
for key in pairs(recipes) do
  in_turn[#in_turn + 1] = key
end
table.sort(in_turn)

local function draw_start()
  local sizes = choose.one({ { M, N }, { N }, { false, N }, { M } })
  local shape, ranged = {}, {}
  for i, axis in ipairs(choose.order(3)) do
    local place = choose.chance(0.5) and i or axis + 1
    while shape[place] do
      place = place % 3 + 1
    end
    shape[place], ranged[place] = sizes[i] or choose.size(i == 3 and 48 or 9), not not sizes[i]
  end
  return value(input(shape), ranged)
end

-- Results are moved away from 0, so that sums which cancel leave more than rounding to compare.
local function define(number)
  math.randomseed(number)
  names, sources, is_smooth = 0, {}, true
  local v = draw_start()
  local steps = choose.list(math.random(0, 3), function() return choose.one(in_turn) end)
  table.insert(steps, math.random(#steps + 1), in_turn[number % #in_turn + 1])
  for _, step in ipairs(steps) do
    v = recipes[step](v)
    v.x = choose.chance(0.5) and v.x:tanh() or v.x
  end
  nn.output("y", v.x + 4, choose.maybe({ layout = "channels_last" }))
  if is_smooth and choose.chance(0.4) then
    local ends = { sources[1], sources[#sources] }
    for _, gradient in ipairs(nn.gradients(v.x, ends, { dx = input(v.x:shape()) })) do
      nn.output(name("gradient"), gradient + 4)
    end
  end
end

local seed = nn.param("seed", 1)
for number = seed * KERNELS_PER_SEED, (seed + 1) * KERNELS_PER_SEED - 1 do
  nn.kernel("graph_" .. number, function() define(number) end)
end
