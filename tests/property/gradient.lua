-- For each operand x of each function f, with random tensors u and v, the derivative of
-- sum(u * f(x + t v)) in t, from nn.gradients and from central differences in f64.
local census = require("census")
local cases = require("cases")
local choose = require("choose")

-- Truncation, STEP^2, and rounding, 1e-16 / STEP, both stay far below the tolerance.
local STEP, TOLERANCE = 1e-6, 1e-7

local function random_tensor(shape)
  return cases.given("f64", shape, choose.list(choose.count_of(shape), function()
    return 2 * math.random() - 1
  end))
end

-- All of a function's float results as one vector.
local function joined(results)
  local pieces = {}
  for _, result in pairs(type(results) == "table" and results or { results }) do
    pieces[#pieces + 1] = result:dtype() == "f64" and nn.reshape(result, { -1 }) or nil
  end
  return nn.concat(pieces)
end

local function check(description, shapes, f)
  cases.add(function()
    local xs = choose.list(#shapes, function(i) return random_tensor(shapes[i]) end)
    local y = joined(f(table.unpack(xs)))
    local u = random_tensor(y:shape())
    local gradients = nn.gradients(y, xs, { dx = u })
    for i, x in ipairs(xs) do
      local v = random_tensor(x:shape())
      local function moved(distance)
        local operands = { table.unpack(xs) }
        operands[i] = x + distance * v
        return nn.sum(u * joined(f(table.unpack(operands))))
      end
      cases.check(("%s, operand %d"):format(description, i), nn.sum(gradients[i] * v),
        (moved(STEP) - moved(-STEP)) / (2 * STEP), TOLERANCE)
    end
  end)
end

-- Also checks the gradient of the gradient.
local function check_twice(description, shapes, f)
  check(description, shapes, f)
  check(description .. ", second order", shapes, function(...)
    return nn.gradients(nn.sin(joined(f(...))), { ... })
  end)
end

-- The operator `name` with these last arguments.
local function calling(name, first, second)
  return function(...)
    local arguments = { ... }
    arguments[#arguments + 1] = first
    arguments[#arguments + 1] = second
    return nn[name](table.unpack(arguments))
  end
end

local function integers(...)
  return nn.constant("i32", { select("#", ...) }, { ... })
end

local VECTOR, MATRIX, CUBE, IMAGES = { 9 }, { 3, 4 }, { 2, 3, 4 }, { 2, 4, 5, 4 }

for _, name in ipairs({ "add", "sub", "mul", "minimum", "maximum" }) do
  check(name, { { 3, 1, 4 }, { 2, 1 } }, nn[name])
end
check_twice("div", { MATRIX, { 4 } }, function(a, b) return nn.div(a, b + 2) end)
for _, name in ipairs({ "floor_div", "mod", "trunc_div", "fmod" }) do
  check(name, { MATRIX, { 4 } }, function(a, b) return nn[name](9 * a, b + 2) end)
end
check_twice("power", { MATRIX, { 4 } }, function(a, b) return nn.power(a + 2, b) end)
check("where", { MATRIX, { 4 } }, function(a, b) return nn.where(nn.gt(a, 0), a * a, b) end)
check("blend", { MATRIX, MATRIX, {}, {} }, nn.blend)
check("fill", { {} }, function(x) return nn.fill("f64", MATRIX, x) end)
check("dequantize", { { 3 } }, function(scale)
  return nn.dequantize(integers(5, -2, 9), scale, { zero_point = 1 })
end)
check("fan-out", { VECTOR }, function(x) return { x * x + nn.exp(x) * x, x } end)

-- Each is a name, its options, and the ends of the range of x.
for _, activation in ipairs({
  { "abs" }, { "neg" }, { "exp" }, { "erf" }, { "ceil" }, { "floor" }, { "round" }, { "sin" },
  { "cos" }, { "atan" }, { "sinh" }, { "cosh" }, { "tanh" }, { "relu" }, { "thresholded_relu" },
  { "elu" }, { "celu" }, { "gelu" }, { "sigmoid" }, { "softplus" }, { "softsign" }, { "swish" },
  { "mish" }, { "hard_sigmoid" }, { "hard_swish" },
  { "asinh" }, { "acosh", low = 1.5 }, { "atanh", low = -0.9, high = 0.9 },
  { "affine", { alpha = -2, beta = 1 } }, { "scaled_tanh", { alpha = 2, beta = 0.5 } },
  { "reciprocal", low = 0.5 }, { "sqrt", low = 0.5 }, { "log", low = 0.5 },
  { "tan", low = -1, high = 1 }, { "asin", low = -0.9, high = 0.9 },
  { "acos", low = -0.9, high = 0.9 },
  { "pow", { exponent = 3 } }, { "pow", { exponent = -1.5 }, low = 0.5 },
  { "relu", { alpha = 0.1 } }, { "relu", { upper_bound = 2 } }, { "clip", { min = -1, max = 2 } },
  { "elu", { alpha = 0.5 } }, { "celu", { alpha = 2 } }, { "gelu", { approximate = "tanh" } },
  { "swish", { alpha = 1.7 } }, { "hard_sigmoid", { alpha = 0.3, beta = 0.2 } },
}) do
  local name, options = activation[1], activation[2]
  local low, high = activation.low or -4, activation.high or 4
  local function spread(x) return low + (x + 1) * ((high - low) / 2) end
  local description = options and ("%s with %s"):format(name, next(options)) or name
  check(description, { VECTOR }, function(x) return nn[name](spread(x), options) end)
  check(description .. ", backward", { VECTOR }, function(x)
    return nn.activation_backward(spread(x), x, name, options)
  end)
end
check("activation", { VECTOR }, calling("activation", "elu", { alpha = 2 }))
check("relu_grad", { VECTOR, VECTOR }, nn.relu_grad)

-- Each is a description, the shapes of x and w, and the options.
for _, row in ipairs({
  { "1-D", { 2, 3, 9 }, { 3, 3, 3 }, { stride = 2, dilation = 2, pad = 1, flip = true } },
  { "grouped", IMAGES, { 4, 2, 3, 2 }, { groups = 2, stride = { 2, 1 }, pad = "same" } },
  { "depthwise", IMAGES, { 4, 1, 3, 3 }, { groups = 4, pad = 1 } },
  { "3-D", { 1, 2, 3, 4, 3 }, { 2, 2, 2, 2, 2 }, { stride = { 1, 2, 1 } } },
}) do
  for _, name in ipairs({ "conv", "deconv" }) do
    check(row[1] .. " " .. name, { row[2], row[3] }, calling(name, row[4]))
  end
end
check_twice("conv with a bias", { { 2, 2, 5 }, { 3, 2, 2 }, { 3 } }, function(x, w, bias)
  return nn.conv(x, w, { bias = bias, stride = 2 })
end)
check("deconv with a bias", { { 2, 2, 3 }, { 2, 3, 3 }, { 3 } }, function(x, w, bias)
  return nn.deconv(x, w, { bias = bias, stride = 2, pad = 1, output_pad = 1 })
end)
check("conv_bias_activation", { { 1, 2, 5 }, { 3, 2, 2 }, { 3 }, { 1, 3, 4 }, {}, {} },
  function(x, w, bias, z, alpha1, alpha2)
    return nn.conv_bias_activation(x, w,
      { bias = bias, z = z, alpha1 = alpha1, alpha2 = alpha2, activation = "tanh" })
  end)
for name, shapes in pairs({
  conv = { x = { 2, 2, 7 }, w = { 3, 2, 3 }, y = { 2, 3, 3 } },
  deconv = { x = { 2, 3, 3 }, w = { 3, 2, 3 }, y = { 2, 2, 7 } },
}) do
  local data, filter = name .. "_backward_data", name .. "_backward_filter"
  check(data, { shapes.y, shapes.w }, calling(data, { shape = shapes.x, stride = 2 }))
  check(filter, { shapes.x, shapes.y }, calling(filter, { shape = shapes.w, stride = 2 }))
  check(name .. "_backward_bias", { shapes.y }, nn[name .. "_backward_bias"])
end
check("im2col", { IMAGES }, calling("im2col", { window = { 3, 2 }, stride = 2, pad = 1 }))
check("col2im", { { 1, 4, 3 } }, calling("col2im", { window = 2, stride = 2, shape = { 1, 2, 7 } }))

check_twice("matmul", { MATRIX, { 4, 2 } }, nn.matmul)
check("matmul of batches", { { 2, 1, 3, 4 }, { 3, 4, 2 } }, nn.matmul)
check("matmul of a vector and a batch", { { 3 }, CUBE }, nn.matmul)
check("matmul of a batch and a vector", { CUBE, { 4 } }, nn.matmul)
check("linear", { CUBE, { 5, 4 }, { 5 } }, function(x, w, bias)
  return nn.linear(x, w, { bias = bias })
end)
check("einsum", { { 3, 3, 2 }, CUBE, { 4 } }, function(...)
  return nn.einsum("iij,jkl,l->ki", { ... })
end)

check("dft", { { 66 } }, calling("dft", { onesided = true }))
check("one-sided inverse dft", { { 4, 2 } },
  calling("dft", { inverse = true, onesided = true, complex = true }))
check_twice("stft", { { 2, 11 }, { 4 } }, function(x, window)
  return nn.stft(x, { window = window, stride = 3 })
end)

check("lp_pool", { CUBE }, calling("lp_pool", { window = 3, stride = 1, pad = 1, p = 3 }))
for _, name in ipairs({ "max_pool", "avg_pool" }) do
  check_twice(name, { IMAGES }, calling(name, { window = 2 }))
  check("overlapping " .. name, { IMAGES },
    calling(name, { window = 3, stride = 2, pad = 1, ceil = true }))
  check("dilated " .. name, { { 1, 2, 19 } },
    calling(name, { window = 3, stride = 2, dilation = 3 }))
end
check("avg_pool with count_pad", { IMAGES },
  calling("avg_pool", { window = 3, stride = 1, pad = 1, count_pad = true }))
check("max_pool_backward", { CUBE, { 2, 3, 2 } }, calling("max_pool_backward", { window = 2 }))
check("avg_pool_backward", { { 2, 3, 2 } },
  calling("avg_pool_backward", { window = 3, stride = 1, shape = CUBE }))

for _, name in ipairs({ "softmax", "log_softmax" }) do
  check_twice(name, { MATRIX }, nn[name])
  check(name .. " over two axes", { CUBE }, calling(name, { axes = { 0, 2 } }))
  check(name .. "_backward", { MATRIX, MATRIX }, nn[name .. "_backward"])
end
check("fast softmax", { MATRIX }, calling("softmax", { algorithm = "fast" }))
check_twice("cross_entropy", { MATRIX }, function(x)
  return nn.cross_entropy(x, integers(3, 0, 3))
end)

for mode, shape in pairs({ spatial = { 3 }, per_activation = { 3, 2 } }) do
  local batch = { 4, 3, 2 }
  check(mode .. " batch_norm", { batch, shape, shape, shape, shape }, function(x, a, b, mean, var)
    return nn.batch_norm(x, a, b, mean, var + 2, { mode = mode })
  end)
  check(mode .. " batch_norm_training", { batch, shape, shape, shape }, function(x, a, b, running)
    return nn.batch_norm_training(x, a, b,
      { mode = mode, running_mean = running, running_var = running })
  end)
end
check_twice("batch_norm_training", { MATRIX, { 4 }, { 4 } }, nn.batch_norm_training)
check("batch_norm_backward", { CUBE, CUBE, { 3 } }, nn.batch_norm_backward)
check_twice("layer_norm", { CUBE, { 4 }, { 3, 4 } }, function(x, scale, bias)
  return nn.layer_norm(x, { scale = scale, bias = bias, axes = { 1, 2 } })
end)
check_twice("rms_norm", { CUBE, { 4 } }, function(x, scale) return x:rms_norm { scale = scale } end)
check_twice("rotary", { CUBE }, function(x) return x:rotary(nn.iota("i32", 3)) end)
local attention_shapes = { { 4, 3, 2 }, { 2, 4, 2 }, { 2, 4, 3 }, { 3, 4 } }
check_twice("attention", attention_shapes, function(q, k, v, mask)
  return nn.attention(q, k, v, { causal = true, count = 2, mask = mask })
end)

for op in ("sum prod min max amax mean norm1 norm2 prod_nonzero"):gmatch("%S+") do
  check(op, { CUBE }, calling("reduce", op, { axes = { 0, 2 } }))
end
check_twice("norm2 of rows", { MATRIX }, calling("reduce", "norm2", { axes = 1, keep_dims = true }))
check("nn.mean", { MATRIX }, nn.mean)
check_twice("prod of rows", { MATRIX }, calling("reduce", "prod", { axes = 1 }))
check_twice("cumsum", { { 2, 19 } }, nn.cumsum)
check("exclusive reverse cumsum", { MATRIX },
  calling("cumsum", { axis = 0, exclusive = true, reverse = true }))
check("top_k", { CUBE }, calling("top_k", 2, { axis = 1 }))

local function stream() return nn.constant("i64", { 2 }, { 7, 3 }) end
check("dropout", { MATRIX }, function(x) return nn.dropout(x, stream(), { p = 0.3 }) end)
check("dropout_backward", { MATRIX }, function(dy)
  return nn.dropout_backward(dy, nn.dropout(dy, stream()).mask)
end)

for cell, gates in pairs({ relu = 1, tanh = 1, gru = 3, lstm = 4 }) do
  local x, w, r, bias = { 3, 2, 3 }, { 2 * gates, 3 }, { 2 * gates, 2 }, { 2 * gates }
  check(cell .. " rnn", { x, w, r, bias, bias, { 1, 2, 2 } }, function(...)
    local given = { ... }
    return nn.rnn(given[1], { { w = given[2], r = given[3], bw = given[4], br = given[5] } },
      { cell = cell, h0 = given[6], c0 = cell == "lstm" and given[6] * 2 or nil })
  end)
end
check("gru reset before", { { 3, 2, 2 }, { 6, 2 }, { 6 }, { 1, 2, 2 } }, function(x, r, br, h0)
  return nn.rnn(x, { { r = r, br = br } }, { cell = "gru", reset = "before", h0 = h0 })
end)
check("lstm with peepholes", { { 3, 2, 2 }, { 8, 2 }, { 6 } }, function(x, r, p)
  local activations = { "hard_sigmoid", "softsign", { "elu", alpha = 0.5 } }
  return nn.rnn(x, { { r = r, p = p, activations = activations } }, { cell = "lstm", clip = 0.75 })
end)
check("stacked bidirectional rnn", { { 4, 3, 2 }, { 8, 4 }, { 8, 2 } }, function(x, w, r)
  return nn.rnn(x, { { r = r }, { r = -r }, { w = w, r = r }, { w = -w, r = r } }, {
    cell = "lstm", bidirectional = true, lengths = integers(4, 0, 2), dropout = 0.25,
    state = stream(),
  })
end)
check_twice("short gru", { { 2, 2, 2 }, { 6, 2 } }, function(x, r)
  return nn.rnn(x, { { r = r } }, { cell = "gru" }).y
end)

check_twice("scan", { MATRIX, { 4 } }, function(x, start)
  return nn.scan({ start }, { x }, function(states, items)
    local state = nn.tanh(states[1] * items[1])
    return { state }, { state }
  end).outputs[1]
end)
check("cond", { MATRIX, {} }, function(x, flag)
  return nn.cond(nn.gt(flag, 0), function() return x:exp() end, function() return x * x end)
end)

check("reshape", { CUBE }, calling("reshape", { 4, -1 }))
check("transpose", { CUBE }, calling("transpose", { 2, 0, 1 }))
check("broadcast", { { 3, 1 } }, calling("broadcast", CUBE))
check("flip", { CUBE }, calling("flip", { axes = { 0, 2 } }))
check("slice", { VECTOR }, calling("slice", { start = 1, stop = -1, step = 3 }))
check("backward slice", { VECTOR }, calling("slice", { start = 7, step = -2 }))
check("concat", { MATRIX, { 2, 4 } }, function(a, b) return nn.concat({ a, b, a }) end)
check("split", { MATRIX }, function(x) return nn.split(x, { axis = 1, sizes = { 1, 0, 3 } })[3] end)
for _, mode in ipairs({ "constant", "edge", "reflect", "wrap" }) do
  check(mode .. " pad", { MATRIX }, calling("pad", { pad = { { 1, 4 }, 2 }, mode = mode }))
end
check("pad with a value", { MATRIX, {} }, function(x, value)
  return nn.pad(x, { pad = { 1, 0 }, value = value })
end)
check_twice("gather", { CUBE }, function(x)
  return nn.gather(x, nn.reshape(integers(2, 0, -1, 2), { 2, 2 }), { axis = 1 })
end)
check_twice("scatter", { MATRIX, { 3, 3 } }, function(x, values)
  return nn.scatter(x, integers(1, -1, 1), values, { axis = 1 })
end)
for _, reduce in ipairs({ "sum", "prod", "min", "max" }) do
  check("scatter by " .. reduce, { MATRIX, { 3, 3 } }, function(x, values)
    return nn.scatter(x, integers(1, -1, 1), values, { axis = 1, reduce = reduce })
  end)
end
check("elements", { MATRIX, { 2, 2 } }, function(x, values)
  local indices = integers(2, 0, -1, 1):reshape({ 2, 2 })
  return { nn.gather_elements(x, indices), nn.scatter_elements(x, indices, values) }
end)
for kind, list in pairs({ scattered = { 1, 2, 0, 1, 1, 0 }, sliced = { 1, 0, 1, 1, 1, 2 } }) do
  check(kind .. " coordinates", { CUBE, MATRIX }, function(x, values)
    local indices = nn.constant("i32", { 3, 2 }, list)
    return { nn.gather_nd(x, indices), nn.scatter_nd(x, indices, values) }
  end)
end
for mode, padding in pairs({ linear = "zeros", nearest = "border", cubic = "reflection" }) do
  check(mode .. " grid_sample", { { 1, 2, 3, 4 }, { 1, 2, 3, 2 } }, function(x, grid)
    return nn.grid_sample(x, 1.5 * grid, { mode = mode, padding = padding })
  end)
end
check("nearest resize", { IMAGES }, calling("resize", { size = { 3, 9 } }))
check("linear resize", { IMAGES }, calling("resize", { size = { 3, 9 }, mode = "linear" }))
check("aligned resize", { CUBE },
  calling("resize", { size = 7, mode = "linear", align_corners = true }))

cases.add(function()
  census.require_operators_except([[
    param weight inout scalar load output update rank dim iota lt le ge eq ne logical_and logical_or
    logical_xor logical_not reduce_index stop_gradient apply_gradient_descent input values
    bitwise_and bitwise_or bitwise_xor bitwise_not shift_left shift_right max_pool_index
    is_constant quantize load_json
  ]])
end)
cases.define_kernels()
