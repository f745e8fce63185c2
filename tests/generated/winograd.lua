-- Each tile size, on sizes that its tiles and vectors divide and do not, with the weights known at
-- each stage, and with an epilogue.
local nhwc = { layout = "nhwc" }

local function constant(_, dtype, shape)
  local values = {}
  for i = 1, shape[1] * shape[2] * 9 do values[i] = math.random() - 0.5 end
  return nn.constant(dtype, shape, values)
end

local layers = {
  { x = { 1, 32, 12, 12 }, filters = 64, pad = 1, memory = nhwc, declare = nn.weight },
  { x = { 3, 19, 23, 11 }, filters = 37, pad = { { 2, 0 }, { 0, 4 } }, declare = nn.input },
  { x = { 2, 1, 3, 50 }, filters = 3, pad = 0, memory = nhwc, declare = constant },
  { x = { 1, 20, 32, 32 }, filters = 70, pad = 1, declare = nn.weight, dtype = "f16" },
}

for outputs = 2, 6 do
  for number, layer in ipairs(layers) do
    nn.kernel(("tile%d_layer%d"):format(outputs, number), function()
      local dtype = layer.dtype or "f32"
      local options = { pad = layer.pad, algorithm = "winograd" .. outputs }
      local x = nn.input("x", dtype, layer.x, layer.memory)
      local y = x:conv(layer.declare("w", dtype, { layer.filters, layer.x[2], 3, 3 }), options)
      local z = nn.input("z", dtype, y:shape(), layer.memory)
      nn.output("y", nn.tanh(y / 4 + z), layer.memory)
      if number == 2 then nn.output("dx", nn.gradients(y, { x }, { dx = z })[1]) end
    end)
  end
end
