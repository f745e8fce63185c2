-- NaN, infinities, ties, kinks and empty tensors.
local cases = require("cases")
local written = require("written")

local check, near, slope, has_type = written.check, written.near, written.slope, written.has_type
local f64, f32, i32, scalar = written.f64, written.f32, written.i32, written.scalar
local INFINITY, NAN = written.INFINITY, written.NAN

local function row(...)
  return nn.reshape(f32(...), { 1, 1, -1 })
end

cases.add(function()
  local x = f32(NAN, -2, 2)
  near("gelu takes HALCON's name for the exact function",
    nn.gelu(f32(-2), { approximate = "false" }), { -0.04550026 })
  check("relu keeps NaN", nn.relu(x), { NAN, 0, 2 })
  check("clip keeps NaN", nn.clip(x, { min = -1, max = 1 }), { NAN, -1, 1 })
  check("minimum keeps NaN from either side", nn.minimum(x, f32(0, NAN, 1)), { NAN, NAN, 1 })
  check("maximum keeps NaN from either side", nn.maximum(x, f32(0, NAN, 1)), { NAN, NAN, 2 })
  check("maximum with a number keeps NaN", nn.maximum(x, 0), { NAN, 0, 2 })
  check("only ne holds of NaN", nn.concat({ nn.ge(x, 2), nn.le(x, -2), nn.eq(x, x), nn.ne(x, x) }),
    { 0, 0, 1, 0, 1, 0, 0, 1, 1, 1, 0, 0 })
  for op in ("sum prod min max amax mean norm1 norm2 prod_nonzero"):gmatch("%S+") do
    check(op .. " keeps NaN", nn.reduce(f32(1, NAN, 0), op), { NAN })
  end
  near("norm2 does not overflow", nn.reduce(f32(3e20, 4e20), "norm2") / 1e20, { 5 })
  near("nor vanish", nn.reduce(f32(3e-25, 4e-25), "norm2") / 1e-25, { 5 })
  check("an infinite factor stays out of the weights",
    nn.matmul(nn.reshape(f32(1, 0), { 1, 2 }), nn.constant("f32", { 2, 1 }, { 1, 1 })) * INFINITY,
    { INFINITY })
  check("max_pool keeps NaN", nn.max_pool(row(NAN, 1, 1, NAN, 1, 2), { window = 2 }),
    { NAN, NAN, 2 })
  check("where leaks no NaN", nn.where(nn.gt(x, 0), x, 7), { 7, 7, 2 })
  check("0 times NaN is NaN", x * 0, { NAN, -0.0, 0 })
  local zeros = f32(0, -0.0)
  check("adding 0 makes a -0 positive", nn.concat({ zeros + 0, 0 + zeros, zeros - -0.0 }),
    { 0, 0, 0, 0, 0, 0 })
  check("adding -0 does not", nn.concat({ zeros + -0.0, zeros - 0 }), { 0, -0.0, 0, -0.0 })
  check("a sum of one element is that element", nn.sum(zeros, { axes = {} }), { 0, -0.0 })
  check("blend adds the 0 that stands for its prior",
    nn.concat({ nn.blend(zeros, 3, 1, 0), nn.blend(zeros, -3, 1, scalar("f32", 0)) }),
    { 0, 0, 0, 0 })
  check("blend ignores its prior at a beta of 0", nn.blend(f32(1, 2, 3), x, 2, scalar("f32", 0)),
    { 2, 4, 6 })
  check("blend uses it otherwise", nn.blend(f32(1, 2, 3), x, 2, scalar("f32", 1)), { NAN, 2, 8 })
  check("conv_bias_activation ignores z at an alpha2 of 0",
    nn.conv_bias_activation(row(1, 2, 3), row(2), { z = x, alpha2 = scalar("f32", 0) }),
    { 2, 4, 6 })
  check("softmax gives 0 to -inf", nn.softmax(f32(1000, -INFINITY, 1000)), { 0.5, 0, 0.5 })
  check("softmax of nothing else is NaN", nn.softmax(f32(-INFINITY, -INFINITY)), { NAN, NAN })
  near("cross_entropy is finite beside -inf",
    nn.cross_entropy(nn.reshape(f32(-INFINITY, 5, 5), { 1, 3 }), i32(1)), { math.log(2) })
  near("a variance does not cancel", nn.layer_norm(f32(99999, 100001), { epsilon = 0 }), { -1, 1 })
  check("round goes to even", nn.round(f32(0.5, 1.5, 2.5, -0.5, -2.5)), { 0, 2, 2, -0.0, -2 })
  near("pow follows C", nn.power(f32(-2, -2, NAN, 0, 1), f32(3, 0.5, 0, -1, NAN)),
    { -8, NAN, 1, INFINITY, 1 })
end)

cases.add(function()
  local x = f32(2, -3, 3, -3, 3)
  check("the first extreme has the index", nn.concat({
    nn.reduce_index(x, "min", { keep_dims = true }),
    nn.reduce_index(x, "max", { keep_dims = true }),
    nn.reduce_index(x, "amax", { keep_dims = true }),
  }), { 1, 2, 1 })
  check("the first NaN has it", nn.reduce_index(f32(9, NAN, NAN), "max"), { 1 })
  check("an index counts over the reduced axes alone",
    nn.reduce_index(nn.reshape(f32(0, 0, 0, 1, 2, 0, 0, 0), { 2, 2, 2 }), "max",
    { axes = { 0, 2 } }),
    { 2, 1 })
  check("tied extremes share the gradient", slope(function(v) return v:reduce("max") end, x),
    { 0, 0, 0.5, 0, 0.5 })
  check("tied magnitudes do too", slope(function(v) return v:reduce("amax") end, x),
    { 0, -0.25, 0.25, -0.25, 0.25 })
  check("a tie in maximum halves it", slope(function(v) return nn.maximum(v, 2) end, x),
    { 0.5, 0, 1, 0, 1 })
  check("a window's first maximum takes it",
    nn.max_pool_backward(row(5, 5, 1, 5), row(1, 10, 100), { window = 2, stride = 1 }),
    { 1, 10, 0, 100 })
  check("padding never wins, even over -inf",
    nn.max_pool_backward(row(-INFINITY, -INFINITY), row(1, 2), { window = 2, pad = 1 }), { 1, 2 })
  check("the last duplicate of a scatter wins",
    nn.scatter(f32(1, 2, 3), i32(0, -1, 0), f32(7, 8, 9)),
    { 9, 2, 8 })
end)

cases.add(function()
  -- Each is an activation, its options, its kinks and the slopes there.
  for _, kinks in ipairs({
    { "relu", {}, { 0 }, { 0 } },
    { "relu", { alpha = 0.25 }, { 0 }, { 0.25 } },
    { "relu", { upper_bound = 6 }, { 0, 6 }, { 0, 0 } },
    { "abs", {}, { 0 }, { 0 } },
    { "thresholded_relu", {}, { 1 }, { 0 } },
    { "clip", { min = -1, max = 2 }, { -1, 2 }, { 0, 0 } },
    { "elu", { alpha = 3 }, { 0 }, { 1 } },
    { "celu", { alpha = 3 }, { 0 }, { 1 } },
    { "hard_sigmoid", {}, { -2.5, 2.5 }, { 0, 0 } },
    { "hard_swish", {}, { -3, 3 }, { 0, 1 } },
    { "round", {}, { 0.5 }, { 0 } },
  }) do
    for _, vector in ipairs({ f32, f64 }) do
      local x = vector(table.unpack(kinks[3]))
      near(("the slope of %s at a kink in %s"):format(kinks[1], x:dtype()),
        nn.activation_backward(x, 1, kinks[1], kinks[2]), kinks[4])
    end
  end
  for name, slopes in pairs({
    sigmoid = { 0, 0 }, tanh = { 0, 0 }, atan = { 0, 0 }, erf = { 0, 0 }, softsign = { 0, 0 },
    softplus = { 0, 1 }, swish = { 0, 1 }, mish = { 0, 1 }, gelu = { 0, 1 }, elu = { 0, 1 },
    celu = { 0, 1 }, hard_swish = { 0, 1 },
  }) do
    near("the slope of " .. name .. " far out", slope(nn[name], f32(-3e38, 3e38)), slopes)
  end
  near("the side not taken leaks no NaN into a gradient",
    slope(function(x) return nn.where(nn.gt(x, 2), nn.log(x), 2 * x) end, f32(0, -1, 4)),
    { 2, 2, 0.25 })
  near("a gradient of 0 stays 0 at an infinite slope",
    nn.activation_backward(f32(0, 0), f32(0, 1), "sqrt"), { 0, INFINITY })
  near("a second derivative is right where the first is 0",
    slope(function(x) return slope(function(v) return (v * v) * (v * v) + nn.cos(v) end, x) end,
    f32(0)),
    { -1 })
  near("a ^ b has no slope in b at a = 0", slope(function(b) return f32(0, 1) ^ b end, f32(2, 2)),
    { 0, 0 })
  near("x ^ 0 has no slope at 0", slope(function(x) return x ^ 0 end, f32(0)), { 0 })
  near("norm2 has no slope at the origin",
    slope(function(x) return x:reduce("norm2") end, f32(0, 0)), { 0, 0 })
  local function product(x) return nn.reduce(x, "prod") end
  near("the gradient of a product with a zero", slope(product, f32(2, 0, 3)), { 0, 6, 0 })
  near("and with two", slope(product, f32(0, 0, 3)), { 0, 0, 0 })
  near("and its second derivatives",
    slope(function(x) return slope(product, x) end, f32(0, 0, 3)), { 3, 3, 0 })
  near("stop_gradient cuts a path", slope(function(x) return x * nn.stop_gradient(x) end, f32(3)),
    { 3 })
  near("what y does not depend on gets zeros", nn.gradients(f32(1), { f32(1, 2) })[1], { 0, 0 })
  near("a gradient passes a cast", slope(function(x) return x:cast("f64") ^ 2 end, f32(3)), { 6 })
  local rate = scalar("f32", 2)
  near("a scalar has a gradient", nn.gradients(f64(1, 2) * (rate * rate), { rate })[1], { 12 })
end)

cases.add(function()
  local nothing = nn.reshape(f32(), { 2, 0 })
  check("a sum of nothing is 0", nn.sum(nothing, { axes = 1 }), { 0, 0 })
  check("a product of nothing is 1", nn.reduce(nothing, "prod", { axes = 1 }), { 1, 1 })
  check("a mean of nothing is NaN", nn.mean(nothing), { NAN })
  check("a matrix product over nothing is 0", nn.matmul(nothing, nothing:transpose({ 1, 0 })),
    { 0, 0, 0, 0 })
  check("a convolution of no channels is its bias",
    nn.conv(f32():reshape({ 1, 0, 2 }), f32():reshape({ 1, 0, 1 }), { bias = f32(5) }), { 5, 5 })
  check("no images give a filter gradient of 0", nn.conv_backward_filter(
    f32():reshape({ 0, 1, 2 }), f32():reshape({ 0, 1, 1 }), { shape = { 1, 1, 2 } }), { 0, 0 })
  check("nothing can be padded", nn.pad(nothing, { pad = { 0, { 1, 0 } }, value = 3 }), { 3, 3 })
  check("empty pieces add nothing", nn.concat({
    f32(1), has_type(nn.softmax(nothing), "f32[2, 0]"):reshape({ 0 }), nn.gather(f32(4), i32()),
    f32(2),
  }), { 1, 2 })
  check("no steps leave the first state", nn.rnn(f32():reshape({ 0, 1, 1 }),
    { { r = f32(1):reshape({ 1, 1 }) } }, { cell = "tanh", h0 = row(4) }).h, { 4 })
end)

cases.add(function()
  local function slopes(x)
    return slope(function(factors) return nn.reduce(factors, "prod") end, x)
  end
  check("prod has slopes where it overflows", slopes(f32(2 ^ 100, -2 ^ 90, 2)),
    { -2 ^ 91, 2 ^ 101, -INFINITY })
  check("and where it vanishes", slopes(f32(2 ^ -100, 2 ^ -90, 2)), { 2 ^ -89, 2 ^ -99, 0 })
  cases.check("in f64 too", nn.concat({
    slopes(f64(1e200, -1e250)) / f64(1e250, 1e200),
    slopes(f64(1e-200, 1e-250)) / f64(1e-250, 1e-200),
  }), { -1, 1, 1, 1 }, 1e-11)
  check("a zero outweighs an overflow", slopes(f64(1e200, 1e200, 1e200, 0)), { 0, 0, 0, INFINITY })
  check("an infinite factor has a finite slope", slopes(f32(-INFINITY, 2, -3)),
    { -6, INFINITY, -INFINITY })
end)

cases.define_kernels()
