-- Layers that take different schedules, each with weights to pack.
local nhwc = { layout = "nhwc" }

for number, layer in ipairs {
  { channels = 64, filters = 64, window = 3, size = 14 },
  { channels = 256, filters = 256, window = 3, size = 7 },
  { channels = 32, filters = 48, window = 5, size = 9 },
  { channels = 256, filters = 256, window = 5, size = 20, groups = 256 },
  { channels = 96, filters = 96, window = 3, size = 20, groups = 96, stride = 2 },
  { channels = 512, filters = 512, window = 3, size = 14, groups = 512 },
  { channels = 70, filters = 1, window = 1, size = 9 },
  { channels = 512, filters = 512, window = 1, size = 1 },
} do
  nn.kernel("layer" .. number, function()
    local groups, window = layer.groups or 1, layer.window
    local x = nn.input("x", "f32", { "batch", layer.channels, layer.size, layer.size }, nhwc)
    local w = nn.weight("w", "f32", { layer.filters, layer.channels / groups, window, window })
    local bias = nn.weight("bias", "f32", { layer.filters })
    local options = { pad = "same", stride = layer.stride, groups = groups, bias = bias }
    nn.output("y", x:conv(w, options), nhwc)
  end)
end
