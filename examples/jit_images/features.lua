-- Sixteen feature maps, at half the size, from an RGB image of any size.
nn.kernel("features", function()
  local image = nn.input("image", "f32", { 1, 3, "height", "width" }, { layout = "nhwc" })
  local w = nn.weight("w", "f32", { 16, 3, 3, 3 })
  local b = nn.weight("b", "f32", { 16 })
  local maps = nn.relu(nn.conv(image, w, { bias = b, stride = 2, pad = 1 }))
  nn.output("maps", maps, { layout = "nhwc" })
end)
