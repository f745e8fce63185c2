-- A pile of pads, all of which become the convolution's own.
nn.kernel("pads", function()
  local x = nn.input("x", "f32", { 1, 2, 3 })
  for _ = 1, 50000 do x = x:pad { pad = { 0, 0, { 1, 0 } } } end
  nn.output("y", x:conv(nn.weight("w", "f32", { 2, 2, 3 })))
end)
