-- What the manual's commands get for a spec that their page does not show.
nn.kernel("block", function()
  local x = nn.input("x", "f32", { nn.param("batch", 1), 4 })
  nn.output("y", x:linear(nn.weight("w", "f32", { 1, 4 })):relu())
end)
