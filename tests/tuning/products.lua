-- Convolutions, matrix products and their gradients, at sizes that leave every tile a remainder.
local dtype = nn.param("dtype", "f32")
local nhwc = { layout = "nhwc" }

nn.kernel("convolutions", function()
  local x = nn.input("x", dtype, { 2, 5, 7, 6 }, nhwc)
  local w, b = nn.weight("w", dtype, { 19, 5, 3, 3 }), nn.weight("b", dtype, { 19 })
  nn.output("y", nn.relu(nn.conv(x, w, { bias = b, pad = 1 })), nhwc)
  local planes = nn.input("planes", dtype, { 1, 4, 5, 6 })
  local filters = nn.input("filters", dtype, { 18, 2, 2, 2 })
  nn.output("grouped", nn.conv(planes, filters, { groups = 2, stride = 2 }))
end)

nn.kernel("gradients", function()
  local x = nn.input("x", dtype, { 1, 18, 5, 4 }, nhwc)
  local w = nn.input("w", dtype, { 3, 18, 3, 3 })
  local y = nn.conv(x, w, { pad = 1 })
  local dy = nn.input("dy", dtype, { 1, 3, 5, 4 }, nhwc)
  local dx, dw = table.unpack(nn.gradients(y, { x, w }, { dx = dy }))
  nn.output("dx", dx, nhwc)
  nn.output("dw", dw)
end)

nn.kernel("matmuls", function()
  local a = nn.input("a", dtype, { 2, 3, 9 })
  local hidden = nn.matmul(a, nn.input("b", dtype, { 2, 9, 18 }))
  nn.output("y", nn.matmul(hidden, nn.weight("w", dtype, { 18, 5 })))
end)
