-- Results that lie along the rows of their tiles, with rows and filters that no square divides.
for number, layer in ipairs {
  { x = { 2, 3, 5, 37 }, w = { 29, 3, 3, 3 }, pad = 1 },
  { x = { 1, 4, 4, 33 }, w = { 64, 4, 5, 5 }, pad = 2, stride = 2, activation = nn.mish },
  { x = { 2, 130, 9, 17 }, w = { 9, 130, 1, 1 } },
  { x = { 1, 1, 701 }, w = { 20, 1, 1 } },
  { x = { 1, 6, 3, 8 }, w = { 24, 2, 3, 3 }, pad = 1, groups = 3 },
  { x = { 1, 5, 4, 19 }, w = { 17, 5, 3, 3 }, pad = 1, dtype = "f16" },
  { x = { 1, 5, 4, 19 }, w = { 17, 5, 3, 3 }, pad = 1, residual = { layout = "nhwc" } },
} do
  nn.kernel("transposed" .. number, function()
    local dtype = layer.dtype or "f32"
    local y = nn.input("x", dtype, layer.x):conv(nn.weight("w", dtype, layer.w), {
      pad = layer.pad, stride = layer.stride, groups = layer.groups,
      bias = nn.weight("bias", dtype, { layer.w[1] }),
    })
    local z = nn.input("z", dtype, y:shape(), layer.residual)
    nn.output("y", (layer.activation or nn.relu)(y + z))
  end)
end

nn.kernel("large", function()
  local x = nn.input("x", "f32", { 1, 3, 90, 91 })
  nn.output("y", x:conv(nn.weight("w", "f32", { 35, 3, 7, 7 }), { pad = 3, stride = 2 }))
end)

-- No result may be added twice.
nn.kernel("accumulated", function()
  local y = nn.input("x", "f32", { 1, 5, 3, 21 }):conv(nn.weight("w", "f32", { 16, 5, 1, 3 }))
  local total = nn.inout("total", "f32", y:shape())
  nn.update(total, total + y)
end)
