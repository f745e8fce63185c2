-- Depthwise layers with edges that no tile divides, for forcing each of their forms.
for number, layer in ipairs {
  { x = { 2, 21, 23, 10 }, window = { 3, 3 }, pad = 1 },
  { x = { 1, 147, 16, 31 }, window = { 3, 3 }, pad = { { 0, 1 }, { 2, 0 } }, stride = 2 },
  { x = { 1, 256, 20, 7 }, window = { 5, 3 }, pad = 2, dilation = { 1, 2 } },
  { x = { 2, 16, 2, 9 }, window = { 3, 3 }, pad = 1 },
  { x = { 1, 256, 9, 21 }, window = { 5, 5 }, activation = nn.gelu },
  { x = { 1, 19, 17, 30 }, window = { 7, 7 }, pad = 3, stride = { 2, 1 }, dtype = "f64" },
  { x = { 1, 256, 6, 19 }, window = { 7, 7 }, pad = 3 },
  { x = { 1, 16, 4, 12 }, window = { 2, 3 }, pad = { { 4, 3 }, 1 } },
  { x = { 1, 32, 11, 13 }, window = { 3, 3 }, pad = 2, dilation = 2, stride = 2 },
  { x = { 1, 32, 11, 13 }, window = { 3, 3 }, pad = 2, dilation = 2 },
  { x = { 1, 16, 16, 9 }, window = { 3, 3 }, dilation = { 3, 1 } },
  { x = { 1, 16, 30, 9 }, window = { 5, 3 }, pad = 1, dilation = { 3, 1 }, stride = { 2, 1 } },
  { x = { 2, 75, 31, 47 }, window = { 5, 5 }, pad = { { 1, 2 }, { 6, 0 } } },
  { x = { 1, 40, 28, 28 }, window = { 7, 7 }, stride = 2 },
  { x = { 1, 16, 3, 2 }, window = { 3, 3 }, pad = 9, stride = { 1, 6 } },
  { x = { 1, 512, 33, 34 }, window = { 3, 3 }, pad = 1 },
  { x = { 1, 24, 3, 5, 11 }, window = { 3, 3, 3 }, pad = 1 },
} do
  nn.kernel("depthwise" .. number, function()
    local channels, dtype = layer.x[2], layer.dtype or "f32"
    local last = { layout = #layer.x == 4 and "nhwc" or "ndhwc" }
    local w = nn.weight("w", dtype, { channels, 1, table.unpack(layer.window) })
    local x = nn.input("x", dtype, layer.x, last)
    local y = x:conv(w, {
      pad = layer.pad, stride = layer.stride, dilation = layer.dilation, groups = channels,
    })
    local z = nn.input("z", dtype, y:shape(), last)
    nn.output("y", (layer.activation or nn.relu)(y + z), last)
    nn.output("dx", nn.gradients(y, { x }, { dx = z })[1], last)
  end)
end
