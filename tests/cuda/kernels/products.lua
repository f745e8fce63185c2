-- Copies of products of each type that is not plain. No size is a multiple of a tile.
local dtype, copies = nn.param("dtype", "f32"), nn.param("copies", 1)
local NHWC = { layout = "channels_last" }
local kinds = {}

-- For --tf32: weights, and factors that lie across the sum.
function kinds.convolution()
  local x = nn.input("x", "f32", { 1, 12, 7, 5 }, NHWC)
  nn.output("y", x:conv(nn.weight("w", "f32", { 20, 12, 3, 3 }), { pad = 1 }), NHWC)
end

function kinds.transposed()
  local a = nn.input("a", "f32", { 36, 41 }, { strides = { 1, 36 } })
  nn.output("y", a:matmul(nn.input("b", "f32", { 41, 44 })))
end

-- Errors of one sign would not cancel here, as those of rounding do.
function kinds.positive()
  local a, b = nn.input("a", "f32", { 48, 256 }), nn.input("b", "f32", { 256, 48 })
  nn.output("y", a:abs():matmul(b:abs()))
end

for _, x_type in ipairs { "u8", "i8" } do
  kinds[x_type] = function()
    local x = nn.input("x", x_type, { 1, 16, 7, 5 }, NHWC)
    nn.output("y", x:conv(nn.weight("w", "i8", { 20, 16, 3, 3 }), { pad = 1 }), NHWC)
  end
end

-- The weights are on the left, so the u8 is the second factor of the `mma`.
function kinds.swapped()
  nn.output("y", nn.input("x", "u8", { 70, 48 }):matmul(nn.input("v", "i8", { 48, 1 })))
end

function kinds.requantized()
  local x = nn.input("x", "u8", { 1, 32, 14, 14 }, NHWC):dequantize(0.02)
  local w = nn.weight("w", "i8", { 64, 32, 3, 3 }):dequantize(0.001)
  nn.output("y", x:conv(w, { pad = 1 }):relu():quantize(0.05), NHWC)
end

local function linear(w)
  nn.output("y", nn.input("x", dtype, { 35, w:dim(1) }):linear(w:cast(dtype)))
end

function kinds.halves() linear(nn.weight("w", "bf16", { 44, 72 })) end

function kinds.bytes()
  local zero_points = nn.weight("z", "u8", { 44 })
  local w = nn.weight("w", "u8", { 44, 72 })
  linear(w:dequantize(nn.weight("s", dtype, { 44 }), { axis = 0, zero_point = zero_points }))
end

-- The last block is short.
function kinds.nibbles()
  local values = {}
  for i = 1, 44 * 272 do values[i] = math.random(-8, 7) end
  local w = nn.constant("i8", { 44, 272 }, values)
  linear(w:dequantize(nn.weight("s", dtype, { 44, 9 }), { block = 32 }))
end

local function integers(shape, bound)
  local values = {}
  for i = 1, shape[1] * shape[2] * shape[3] * shape[4] do
    values[i] = math.random(-bound, bound - 1)
  end
  return nn.constant("i8", shape, values)
end

local function scaled(shape, bound, axis)
  local scales = nn.weight("s", dtype, { shape[axis + 1] })
  return integers(shape, bound):dequantize(scales, { axis = axis })
end

local function convolve(w, groups, layout)
  local x = nn.input("x", dtype, { 1, groups * w:dim(1), 7, 5 }, layout)
  nn.output("y", x:conv(w, { pad = 1, groups = groups }), layout)
end

function kinds.filters()
  local by = { axis = 0, zero_point = nn.weight("z", "u8", { 20 }) }
  local w = nn.weight("w", "u8", { 20, 12, 3, 3 })
  convolve(w:dequantize(nn.weight("s", dtype, { 20 }), by), 1, NHWC)
end

function kinds.planar() convolve(scaled({ 20, 32, 3, 3 }, 8, 0), 1) end
function kinds.depthwise() convolve(scaled({ 120, 1, 3, 3 }, 128, 0), 120, NHWC) end
function kinds.stripes() convolve(scaled({ 66, 1, 4, 4 }, 8, 0), 66) end

function kinds.grouped()
  convolve(integers({ 36, 8, 3, 2 }, 8):dequantize(nn.fill(dtype, {}, 0.1)), 3, NHWC)
end

function kinds.blocked()
  local s = nn.weight("s", dtype, { 12, 2, 3, 3 })
  convolve(integers({ 12, 32, 3, 3 }, 8):dequantize(s, { axis = 1, block = 16 }), 1, NHWC)
end

local function deconvolve(w)
  nn.output("y", nn.input("x", dtype, { 1, 16, 4, 5 }, NHWC):deconv(w, { stride = 2 }), NHWC)
end

function kinds.upsampling() deconvolve(scaled({ 16, 12, 3, 3 }, 8, 1)) end

-- For --weight-type. A block crosses from one tap to the next, and the last is short.
function kinds.rounded() convolve(nn.weight("w", dtype, { 20, 24, 3, 3 }), 1, NHWC) end
function kinds.unpooling() deconvolve(nn.weight("w", dtype, { 16, 24, 2, 2 })) end

for kind in nn.param("kinds", "convolution"):gmatch("%w+") do
  for copy = 1, copies do nn.kernel(kind .. copy, kinds[kind]) end
end
