-- Winograd's filter gradient: each tile size, channels and filters in uneven shares, and sums that
-- are long enough to be split.
local nhwc = { layout = "nhwc" }

for number, layer in ipairs {
  { x = { 2, 19, 13, 9 }, w = { 37, 19, 3, 3 }, pad = { { 1, 0 }, { 2, 1 } }, outputs = 4 },
  { x = { 3, 8, 13, 9 }, w = { 70, 8, 5, 5 }, pad = 2, outputs = 2, memory = nhwc },
  { x = { 3, 16, 120, 121 }, w = { 4, 16, 3, 3 }, pad = 0, outputs = 3, memory = nhwc },
  { x = { 2, 150, 7, 11 }, w = { 67, 150, 3, 3 }, pad = 1, outputs = 5, memory = nhwc },
  { x = { 5, 3, 29, 31 }, w = { 17, 3, 5, 5 }, pad = 1, outputs = 3, memory = nhwc },
  { x = { 1, 5, 1, 2 }, w = { 3, 5, 3, 3 }, pad = 3, outputs = 2, dtype = "f16" },
} do
  nn.kernel("filter_gradient" .. number, function()
    local dtype = layer.dtype or "f32"
    local x = nn.input("x", dtype, layer.x, layer.memory)
    local y = x:conv(nn.fill(dtype, layer.w, 0), { pad = layer.pad })
    local dy = nn.input("dy", dtype, y:shape(), layer.memory)
    local options = { pad = layer.pad, shape = layer.w, algorithm = "winograd" .. layer.outputs }
    nn.output("dw", nn.conv_backward_filter(x, dy, options))
  end)
end

-- The update is the gradient's epilogue, or that of the sum of its pieces.
for _, batch in ipairs { 1, 20 } do
  nn.kernel("update" .. batch, function()
    local x = nn.input("x", "f32", { batch, 20, 18, 18 }, nhwc)
    local dy = nn.input("dy", "f32", { batch, 24, 18, 18 }, nhwc)
    local w = nn.inout("w", "f32", { 24, 20, 3, 3 })
    local options = { pad = 1, shape = w:shape(), algorithm = "winograd" }
    nn.update(w, w - 0.1 * nn.conv_backward_filter(x, dy, options))
  end)
end
