-- Kernels that between them take every path through the CUDA back end's device code.
local dtype = nn.param("dtype", "f32")
local NHWC = { layout = "channels_last" }

local function input(name, shape, memory)
  return nn.input(name, dtype, shape, memory)
end

local function matmul(name, rows, depth, columns, transposed)
  nn.kernel(name, function()
    local function factor(label, height, width)
      local strides = transposed and { 1, height } or { width, 1 }
      return input(label, { height, width }, { strides = strides })
    end
    nn.output("y", nn.matmul(factor("a", rows, depth), factor("b", depth, columns)))
  end)
end

-- The result and both gradients. With no `memory` the tensors are channels-first.
local function convolution(name, image, filter, options, memory)
  nn.kernel(name, function()
    local x, w = input("x", image, memory), nn.weight("w", dtype, filter)
    local y = nn.conv(x, w, options)
    local gradients = nn.gradients(y, { x, w }, { dx = input("dy", y:shape(), memory) })
    nn.output("y", nn.relu(y + input("z", y:shape(), memory)), memory)
    nn.output("dx", gradients[1], memory)
    nn.output("dw", gradients[2])
  end)
end

-- Each of these three has a tile for every multiprocessor of sm_80.
matmul("large_tiles", 1530, 72, 1144)
matmul("tall_tiles", 13800, 72, 64, true)
matmul("square_tiles", 570, 80, 760, true)
matmul("odd_tiles", 131, 67, 99)
matmul("split_sum", 64, 4096, 64)
matmul("vector_product", 1, 512, 200)

convolution("runs", { 2, 32, 14, 14 }, { 64, 32, 3, 3 }, { pad = 1 }, NHWC)
convolution("short_runs", { 2, 18, 17, 13 }, { 44, 18, 3, 2 }, { pad = 1, dilation = 2 }, NHWC)
convolution("channels_first", { 3, 29, 15, 16 }, { 40, 29, 3, 3 }, { pad = 1, stride = 2 })
-- The filter gradient's sum is split along a batch that no number of pieces divides.
convolution("uneven_pieces", { 65, 2, 3, 1 }, { 2, 1, 3, 4 },
  { pad = { { 2, 4 }, { 3, 2 } }, dilation = { 2, 1 }, groups = 2 })
convolution("stem", { 1, 3, 64, 64 }, { 64, 3, 7, 7 }, { pad = 3, stride = 2 }, NHWC)
convolution("grouped", { 2, 64, 12, 12 }, { 96, 32, 3, 3 }, { pad = 1, groups = 2 }, NHWC)
convolution("depthwise", { 2, 32, 24, 24 }, { 32, 1, 3, 3 }, { pad = 1, groups = 32 }, NHWC)
convolution("depthwise_strided", { 1, 24, 50, 50 }, { 48, 1, 5, 5 },
  { pad = 2, stride = 2, groups = 24 })
-- Every window lies in the padding, so the data gradient has no terms.
convolution("no_terms", { 1, 4, 1, 1 }, { 8, 1, 1, 1 }, { pad = 1, stride = 2, groups = 4 })

nn.kernel("broadcast_image", function()
  local x = input("x", { 2, 16, 20, 20 }, { strides = { 16, 1, 0, 0 } })
  nn.output("y", nn.conv(x, nn.weight("w", dtype, { 48, 16, 3, 3 }), { pad = 1 }))
end)

nn.kernel("chain", function()
  local x = input("x", { 2, 100, 64 })
  local values = {}
  for i = 1, 64 * 96 do
    values[i] = math.random() - 0.5
  end
  local hidden = nn.tanh(nn.matmul(x, nn.constant(dtype, { 64, 96 }, values)) / 4)
  nn.output("y", nn.matmul(nn.transpose(hidden, { 0, 2, 1 }), x))
end)

-- The command puts a tensor's end at the end of a page, so these start at odd addresses.
nn.kernel("unaligned", function()
  local function odd(name, rows)
    return nn.slice(input(name, { rows, 65 }, { strides = { 72, 1 } }), { axis = 1, stop = 64 })
  end
  local a = odd("a", 300)
  nn.output("product", nn.matmul(a, odd("b", 64)))
  nn.output("sums", nn.sum(a, { axes = 1 }))
  nn.output("joined", nn.concat { -input("c", { 256 }), input("d", { 1 }) })
end)

nn.kernel("transposes", function()
  local x = input("x", { 2, 45, 7, 10 })
  nn.output("y", x * input("z", x:shape()) + input("last", x:shape(), NHWC), NHWC)
end)

nn.kernel("reductions", function()
  nn.output("rows", nn.softmax(input("a", { 37, 1000 })))
  nn.output("long_rows", nn.layer_norm(input("b", { 3, 8188 })))
  nn.output("columns", nn.softmax(input("c", { 700, 20 }), { axes = 0 }))
  nn.output("whole", nn.mean(nn.abs(input("d", { 300007 }))))
  local image = input("e", { 2, 16, 9, 9 }, NHWC)
  nn.output("pooled", nn.max_pool(image, { window = 3, stride = 2, pad = 1 }), NHWC)
end)

local function spread(x, centre)
  return nn.mean(nn.abs(x - centre), { axes = 1, keep_dims = true })
end

-- Teams overwrite what all their members read. The short rows leave the last block part empty.
nn.kernel("in_place", function()
  for _, shape in ipairs { { 6, 2000 }, { 37, 40 } } do
    local old = nn.inout("mean" .. shape[1], dtype, { shape[1], 1 })
    nn.update(old, spread(input("x" .. shape[1], shape), old))
  end
  local in_workspace = nn.matmul(input("a", { 37, 8 }), input("b", { 8, 1 }))
  nn.output("y", nn.matmul(input("c", { 5, 37 }), spread(input("d", { 37, 200 }), in_workspace)))
end)

-- Every slice of the gradient meets the others in one place: the only one, or the only one named.
nn.kernel("scatter_to_one_place", function()
  local one_index = nn.input("same", "i32", { 64 }, { strides = { 0 } })
  for length, index in ipairs { nn.input("index", "i32", { 64 }), one_index } do
    for axis = 0, 1 do
      local name = length .. "_" .. axis
      local x = input("x" .. name, axis == 0 and { length, 12 } or { 12, length })
      local y = nn.gather(x, index, { axis = axis })
      nn.output("dx" .. name, nn.gradients(y, { x }, { dx = input("dy" .. name, y:shape()) })[1])
    end
  end
end)
