-- Groups with as many filters as channels, for `--algorithm "joined groups"`.
local nhwc = { layout = "nhwc" }

for number, layer in ipairs {
  { x = { 2, 20, 9, 31 }, w = { 20, 4, 3, 3 }, pad = 1, memory = nhwc },
  { x = { 1, 40, 13, 10 }, w = { 40, 8, 5, 3 }, pad = { { 0, 3 }, { 2, 1 } }, dilation = { 1, 2 } },
  { x = { 3, 6, 7, 5 }, w = { 6, 2, 1, 1 }, memory = nhwc, declare = nn.input },
  { x = { 1, 128, 57, 55 }, w = { 128, 4, 3, 3 }, pad = 1, stride = 2, memory = nhwc },
  { x = { 2, 12, 37 }, w = { 12, 4, 4 }, pad = 2, dtype = "f16", flip = true },
  { x = { 1, 16, 4, 5, 6 }, w = { 16, 4, 2, 3, 2 }, pad = 1 },
  { x = { 1, 8, 6, 6 }, w = { 8, 4, 3, 3 }, stored = { 1, 8, 1, 1 } },
  { x = { 1, 8, 6, 6 }, w = { 8, 4, 3, 3 }, stored = { 1, 1, 6, 6 } },
  { x = { 1, 24, 3, 3 }, w = { 24, 4, 3, 3 }, memory = nhwc },
} do
  nn.kernel("groups" .. number, function()
    local dtype = layer.dtype or "f32"
    local x = nn.input("x", dtype, layer.stored or layer.x, layer.memory):broadcast(layer.x)
    local y = x:conv((layer.declare or nn.weight)("w", dtype, layer.w), {
      groups = layer.x[2] // layer.w[2], bias = nn.weight("b", dtype, { layer.w[1] }),
      pad = layer.pad, stride = layer.stride, dilation = layer.dilation, flip = layer.flip,
    })
    nn.output("y", nn.relu(y + nn.input("z", dtype, y:shape(), layer.memory)), layer.memory)
  end)
end
