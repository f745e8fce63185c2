-- What differs between systems: constants in a file, a ranged size, and dot products of bytes.
local WIDTH = 72

nn.kernel("product", function()
  local values = {}
  for i = 1, WIDTH * WIDTH do values[i] = (i - 1) % 7 end
  local x = nn.input("x", "f32", { "rows", WIDTH })
  nn.output("y", nn.matmul(x, nn.constant("f32", { WIDTH, WIDTH }, values)))
end)

nn.kernel("bytes", function()
  nn.output("y", nn.matmul(nn.input("x", "u8", { 2, 8 }), nn.input("w", "i8", { 8, 16 })))
end)
