-- Depthwise layers with edges that no tile divides, for forcing each of their forms.
local nhwc = { layout = "nhwc" }

for number, layer in ipairs {
  { x = { 2, 21, 23, 10 }, window = { 3, 3 }, pad = 1 },
  { x = { 1, 147, 16, 31 }, window = { 3, 3 }, pad = { { 0, 1 }, { 2, 0 } }, stride = 2 },
  { x = { 1, 256, 20, 7 }, window = { 5, 3 }, pad = 2, dilation = { 1, 2 } },
  { x = { 2, 16, 2, 9 }, window = { 3, 3 }, pad = 1 },
} do
  nn.kernel("depthwise" .. number, function()
    local channels = layer.x[2]
    local w = nn.weight("w", "f32", { channels, 1, table.unpack(layer.window) })
    local y = nn.input("x", "f32", layer.x, nhwc):conv(w, {
      pad = layer.pad, stride = layer.stride, dilation = layer.dilation, groups = channels,
    })
    nn.output("y", nn.relu(y + nn.input("z", "f32", y:shape(), nhwc)), nhwc)
  end)
end
