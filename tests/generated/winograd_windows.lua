-- Windows that are not 3x3, each with its tile size; and images of so few tiles that
-- `--algorithm "plain filters"` applies.
local function constant(_, dtype, shape)
  local count, values = 1, {}
  for _, size in ipairs(shape) do count = count * size end
  for i = 1, count do values[i] = math.random() - 0.5 end
  return nn.constant(dtype, shape, values)
end

for name, layer in pairs {
  line = { 6, x = { 2, 20, 45 }, w = { 19, 20, 3 }, pad = 1, backward = true },
  causal = { 4, x = { 1, 16, 30 }, w = { 32, 8, 3 }, pad = { { 6, 0 } }, dilation = 3, groups = 2 },
  seven = { 2, x = { 1, 40, 9 }, w = { 8, 40, 7 }, pad = 0, declare = nn.input },
  row = { 4, x = { 1, 9, 5, 11 }, w = { 17, 9, 1, 5 }, pad = 2, dilation = 2, backward = true },
  column = { 5, x = { 2, 9, 11, 1 }, w = { 17, 9, 3, 1 }, pad = "same" },
  unequal = { 3, x = { 1, 5, 9, 10 }, w = { 16, 5, 4, 6 }, pad = "same", flip = true },
  square = { 2, x = { 1, 6, 9, 9 }, w = { 16, 6, 7, 7 }, pad = 3, declare = constant },

  plain_trimmed = { x = { 2, 70, 7, 7 }, w = { 37, 70, 3, 3 }, pad = 1, backward = true },
  plain_whole = { x = { 1, 8, 6, 6 }, w = { 16, 4, 3, 3 }, pad = 1, groups = 2, dtype = "f16" },
  plain_dilated = { x = { 1, 8, 7, 8 }, w = { 16, 8, 3, 3 }, pad = 2, dilation = 2 },
  plain_passes = { x = { 2, 45, 14, 13 }, w = { 57, 45, 3, 3 }, pad = 1, backward = true },
  plain_pairs = { x = { 1, 40, 9, 14 }, w = { 5, 40, 3, 3 }, pad = 1 },
  plain_line = { x = { 1, 8, 13 }, w = { 16, 8, 3 }, pad = 1, declare = nn.input },
  plain_short = { x = { 1, 8, 3, 4 }, w = { 16, 8, 3, 3 }, pad = 1, declare = constant },
} do
  nn.kernel(name, function()
    local dtype = layer.dtype or "f32"
    local x = nn.input("x", dtype, layer.x)
    local y = x:conv((layer.declare or nn.weight)("w", dtype, layer.w), {
      algorithm = layer[1] and "winograd" .. layer[1], pad = layer.pad, dilation = layer.dilation,
      groups = layer.groups, flip = layer.flip,
    })
    nn.output("y", y)
    if layer.backward then
      nn.output("dx", nn.gradients(y, { x }, { dx = nn.input("dy", dtype, y:shape()) })[1])
    end
  end)
end
