-- Networks whose early images are far larger than a workspace limit of 16 kB.
local batch, width = nn.param("batch", 1), nn.param("width", 12)

local count = 0
local function weight(shape, dtype)
  count = count + 1
  return nn.weight("w" .. count, dtype or "f32", shape)
end

local function network(name, body)
  nn.kernel(name, function()
    count = 0
    body()
  end)
end

local function conv(x, filters, window, options)
  options = options or {}
  options.pad, options.bias = options.pad or window // 2, weight { filters }
  return x:conv(weight { filters, x:dim(1) // (options.groups or 1), window, window }, options)
end

local function image(height) return nn.input("x", "f32", { batch, 3, height, width }) end

-- Strides, a dilation, padding on one side, and a height that no band divides.
network("chain", function()
  local x = conv(image(101):tanh(), 8, 3):relu()
  x = conv(x, 8, 3, { groups = 8, dilation = 2, pad = 2 }):swish()
  x = conv(x, 8, 3, { stride = 2, pad = "same" }):sigmoid()
  nn.output("y", conv(x, 2, 1, { stride = 2 }))
end)

-- Branches that run ahead by different amounts, and windows that pad one image differently.
network("branches", function()
  local x = conv(image(90), 4, 3) - 3
  x = x + conv(conv(x, 4, 3):relu(), 4, 3)
  x = nn.concat({ x:max_pool { window = 3, stride = 2, pad = 1 }, conv(x, 2, 3, { stride = 2 }),
    x:avg_pool { window = 3, stride = 2, pad = 1 } }, { axis = 1 })
  nn.output("y", conv(x, 1, 3, { stride = 2 }))
end)

-- Small images are kept whole: one for a residual, and one for its mean.
network("bottlenecks", function()
  local x = conv(image(64), 2, 3, { stride = 2 })
  for _ = 1, 2 do
    local y = conv(conv(x, 24, 1):relu(), 24, 3, { groups = 24 }) * x:mean()
    x = x + conv(y, 2, 1)
  end
  nn.output("y", x)
end)

-- The large branch takes the padding into its bands, and the small one reads that too.
network("shared", function()
  local x = conv(image(60), 1, 3):pad { pad = { 0, 0, { 1, 2 }, 0 }, value = 1 }
  nn.output("small", conv(x, 1, 3, { stride = 2 }) + conv(conv(x, 1, 3), 1, 3, { stride = 2 }))
  nn.output("y", conv(conv(x, 16, 3):relu(), 1, 3))
end)

-- The rows pass through other axes, a norm and a matrix product.
network("channels_last", function()
  local x = nn.input("x", "f32", { batch, 100, width, 3 }):transpose { 0, 3, 1, 2 }
  x = conv(x, 8, 3):transpose { 0, 2, 3, 1 }:layer_norm():linear(weight { 6, 8 }):gelu()
  nn.output("y", conv(x:transpose { 0, 3, 1, 2 }, 1, 2, { stride = 2, pad = 0 }))
end)

-- A sound's rows are its samples. A recurrent layer follows the bands.
network("sound", function()
  local x = nn.input("x", "f32", { batch, 1, 1000 })
  x = x:conv(weight { 8, 1, 5 }, { pad = { { 4, 0 } } })
  x = x:relu():conv(weight { 4, 8, 16 }, { stride = 10 }):transpose { 2, 0, 1 }
  nn.output("h", nn.rnn(x, { { w = weight { 4, 4 }, r = weight { 4, 4 } } }, { cell = "tanh" }).h)
end)

-- Padding stands for the zero point. Scales are powers of 2, so every result is exact.
network("bytes", function()
  local function layer(x, filters, options)
    local w = weight({ filters, x:dim(1) // (options.groups or 1), 3, 3 }, "i8")
    return x:conv(w:dequantize(2 ^ -9), options)
  end
  local function rounded(x, zero_point)
    local options = { zero_point = zero_point }
    return x:quantize(0.5, options):dequantize(0.5, options)
  end
  local x = nn.input("x", "i8", { batch, 3, 125, width }, { layout = "nhwc" })
  x = rounded(layer(x:dequantize(0.5, { zero_point = -5 }), 16, { pad = 1 }), 100)
  x = rounded(x + rounded(layer(x, 16, { pad = 1, groups = 16 }):relu(), 0), 120)
  x = rounded(x:max_pool { window = 2 }, 120)
  nn.output("y", layer(x, 4, { pad = "same", stride = 2 }):quantize(0.5, { zero_point = 128 }))
end)
