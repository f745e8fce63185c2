-- Windows that slide along the rows of an NCHW image, whose ends are masked. Some rows are shorter
-- than a vector or than their padding, and some long enough for a loop.
local windows = {
  { size = { 5, 47 }, window = { 3, 3 }, pad = 1 },
  { size = { 4, 9 }, window = { 2, 7 }, pad = { 0, { 6, 5 } } },
  { size = { 5, 64 }, window = { 3, 3 }, pad = 1, stride = 2 },
  { size = { 3, 141 }, window = { 1, 4 }, pad = { 0, { 3, 2 } }, stride = { 1, 2 } },
  { size = { 7, 28 }, window = { 3, 3 }, pad = 0, stride = 2 },
  { size = { 3, 23 }, window = { 3, 3 }, pad = 0, stride = 2 },
  { size = { 3, 25 }, window = { 3, 3 }, pad = 0, stride = 2 },
  { size = { 150 }, window = { 3 }, pad = 19, dilation = 20 },
  { size = { 70 }, window = { 17 }, pad = { { 16, 0 } } },
}

for number, layer in ipairs(windows) do
  nn.kernel("rows" .. number, function()
    local x = nn.input("x", "f32", { 2, 3, table.unpack(layer.size) })
    local stride = layer.stride or 1
    local options = { pad = layer.pad, stride = stride, dilation = layer.dilation, groups = 3 }
    nn.output("y", x:conv(nn.weight("w", "f32", { 3, 1, table.unpack(layer.window) }), options))
    options.groups, options.window = nil, layer.window
    nn.output("largest", x:max_pool(options))
  end)
end

nn.kernel("integers", function()
  local x = nn.input("x", "i32", { 1, 2, 4, 21 })
  nn.output("y", x:pad { pad = { 0, 0, 1, { 2, 3 } } }:reduce("max", { axes = 2 }))
end)
