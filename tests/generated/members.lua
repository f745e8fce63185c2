-- A kernel whose steps, workspace and packed weights differ from one target to the next.
nn.kernel("block", function()
  local nhwc = { layout = "nhwc" }
  local x = nn.input("x", "f32", { "n", 19, 12, 12 }, nhwc)
  local y = x:conv(nn.weight("w", "f32", { 35, 19, 3, 3 }), { pad = 1 }):sigmoid()
  nn.output("y", nn.softmax(y, { axes = { 1 } }), nhwc)
end)
