-- First layers whose input is a frame of bytes, which they cast and normalize.
local function bytes(dtype, channels) return nn.input("x", dtype, { "batch", 7, 9, channels }) end
local function frame() return bytes("u8", 3):cast("f32") end
local function planes(x) return x:transpose { 0, 3, 1, 2 } end
local function each(...) return nn.constant("f32", { 3 }, { ... }) end
local function normalized(std) return (frame() / 255 - each(0.485, 0.456, 0.406)) / std end
local function weight(shape) return nn.weight("w", "f32", shape) end

local function quantized(name, scale)
  nn.kernel(name, function()
    local x = planes(frame() / 255):quantize(scale, { zero_point = -128, dtype = "i8" })
    nn.output("y", x:conv(nn.weight("w", "i8", { 4, 3, 3, 3 }), { x_zero_point = -128 }))
  end)
end
quantized("same_bytes", 1 / 255)
quantized("other_bytes", 1 / 254)

local function first_layer(name, image, shape, options)
  nn.kernel(name, function() nn.output("y", planes(image()):conv(weight(shape), options)) end)
end
first_layer("padded", function() return normalized(each(0.229, -0.224, 0.225)) end,
  { 20, 3, 3, 3 }, { pad = 2 })
first_layer("groups", function() return normalized(each(1, 2, 3)) end,
  { 6, 1, 3, 3 }, { groups = 3, pad = 1 })
first_layer("erased", function() return frame() * each(1, 0, 1) + 2 end,
  { 4, 3, 3, 3 }, { pad = 1 })
-- The frame is BGRA, and the means are known only in `pack`.
first_layer("reversed", function()
  local rgb = bytes("u8", 4):slice { axis = 3, start = 2, step = -1 }:cast("f32")
  return (rgb / 255):sqrt() - nn.weight("mean", "f32", { 3 })
end, { 8, 3, 5, 5 }, { stride = 2, pad = 2 })
first_layer("dequantized", function()
  return bytes("i8", 6):dequantize(0.02, { zero_point = -7 })
end, { 8, 6, 3, 3 }, { pad = 1 })
-- No table serves a mean for each pixel, or an element that depends on two bytes.
first_layer("pixels", function() return frame() - nn.weight("mean", "f32", { 7, 9, 3 }) end,
  { 4, 3, 3, 3 }, {})
first_layer("mixed", function()
  local x = frame()
  return x - x:slice { axis = 3, step = -1 }
end, { 4, 3, 3, 3 }, {})

nn.kernel("dense", function() nn.output("y", normalized(each(1, 2, 3)):matmul(weight { 3, 5 })) end)
