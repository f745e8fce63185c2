-- A linear layer, for narrow.py.
nn.kernel("narrow", function()
  local x = nn.input("x", "f32", { "rows", "inputs" })
  nn.output("y", x:linear(nn.weight("w", "f32", { "outputs", "inputs" })))
end)
