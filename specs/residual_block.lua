local batch = nn.param("batch", 1)

nn.kernel("residual_block", function()
  local x = nn.input("x", "f32", { batch, 64, 56, 56 }, { layout = "nhwc" })
  local w = nn.weight("w", "f32", { 64, 64, 3, 3 })
  local b = nn.weight("b", "f32", { 64 })
  nn.output("y", nn.relu(nn.conv(x, w, { bias = b, pad = 1 }) + x), { layout = "nhwc" })
end)
