-- Tiny models, whose calls cost little but what their caller adds.
nn.kernel("one", function()
  nn.output("y", nn.input("x", "f32", { 1, 8 }):relu())
end)

nn.kernel("several", function()
  local shape = { "batch", "length" }
  local sum = nn.input("ids", "i64", shape) + nn.input("types", "i64", shape)
  local masked = (sum * nn.input("mask", "i64", shape)):cast("f32")
  nn.output("states", masked)
  nn.output("pooled", masked:sum { axes = 1 })
end)
