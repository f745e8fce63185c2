-- A small network as a quantizer writes it: every layer between a dequantize and a quantize.
local dtype = nn.param("dtype", "u8")
local shift = dtype == "i8" and -128 or 0

local function requantize(x, scale, zero_point)
  local by = { zero_point = zero_point + shift, dtype = dtype }
  return x:quantize(scale, by):dequantize(scale, { zero_point = zero_point + shift })
end

local function weights(name, shape)
  local terms = 1
  for axis = 2, #shape do terms = terms * shape[axis] end
  local scales = (nn.iota("i32", shape[1]):cast("f32") / shape[1] + 0.5) / (74 * math.sqrt(terms))
  return nn.weight(name, "i8", shape):dequantize(scales, { axis = 0 })
end

local function conv(name, x, filters, window, options)
  options.pad = window // 2
  -- A quantizer gives a dead channel a tiny scale, and then a bias that is nearly -2^31.
  options.bias = nn.fill("i32", { filters }, -2147483000):dequantize(1e-10)
  local channels = x:dim(1) // (options.groups or 1)
  return x:conv(weights(name, { filters, channels, window, window }), options)
end

nn.kernel("network", function()
  local x = requantize(nn.input("x", "f32", { 1, 3, 24, 20 }), 0.03, 115)
  x = requantize(conv("stem", x, 32, 3, { stride = 2 }):relu(), 0.012, 0)
  x = requantize(x:max_pool { window = 3, stride = 1, pad = 1 }, 0.012, 0)
  local y = conv("depthwise", x, 32, 3, { groups = 32 })
  y = requantize(y:clip { min = 0, max = 6 }, 0.02, 0)
  y = requantize(conv("dense", y, 32, 3, {}), 0.03, 131)
  x = requantize((x + y):relu(), 0.02, 0)
  y = requantize(conv("gated", x, 16, 1, {}):gelu(), 0.02, 9)
  x = requantize(nn.concat({ x, y }, { axis = 1 }), 0.02, 9)
  x = requantize(x:avg_pool { window = 2 }, 0.02, 9):reshape { 1, -1 }
  nn.output("y", x:linear(weights("classifier", { 10, x:dim(1) })))
end)

-- The resizing and the padding are gathers and concatenations.
nn.kernel("upsampled", function()
  local x = nn.input("x", dtype, { 1, 8, 3, 4 }):dequantize(0.02, { zero_point = 9 + shift })
  x = requantize(x:resize { size = { 6, 8 } }, 0.02, 9)
  x = requantize(x:pad { pad = { 0, 0, 1, 1 }, mode = "reflect" }, 0.02, 9)
  nn.output("y", x:conv(weights("w", { 16, 8, 1, 1 })))
end)

-- Its scales change along the sum, so it must run in floats.
nn.kernel("by_channel", function()
  local scales = nn.iota("i32", 8):cast("f32") / 100 + 0.01
  local x = nn.input("x", dtype, { 1, 8, 6, 6 }):dequantize(scales)
  nn.output("y", x:conv(weights("w", { 16, 8, 3, 3 }), { pad = 1 }))
end)

-- A ReLU6 between two quantizations. By default the second one's range is the ReLU6's own.
nn.kernel("clamped", function()
  local x = nn.input("x", "i8", { 1000 }):dequantize(0.07)
  local options = { zero_point = nn.param("zero_point", 0), dtype = "u8" }
  nn.output("y", x:clip { min = 0, max = 6 }:quantize(6 / nn.param("steps", 255), options))
end)
