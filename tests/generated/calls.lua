nn.kernel("layers", function()
  local x = nn.input("x", "f32", { 256, 64 })
  local w = nn.weight("layer.0/weight", "f32", { 64, 64 })
  local scale = nn.scalar("float", "f64")
  local count = nn.inout("count", "i32", { 1 })
  nn.update(count, count + 1)
  nn.output("y", nn.linear(nn.linear(x, w), w) * scale)
end)

nn.kernel("other", function()
  nn.output("y", nn.input("x", "f32", { 2 }) * nn.weight("w", "f32", { 2 }))
end)

nn.kernel("plain", function()
  local x = nn.input("x", "f32", { 3 }, { strides = { 2 } })
  nn.output("y", x + nn.sum(nn.input("empty", "f32", { 0 })))
end)

nn.kernel("pick", function()
  local values = {}
  for i = 1, 10000 do values[i] = i / 4 end
  nn.output("y", nn.gather(nn.constant("f32", { #values }, values), nn.input("at", "i64", { 1 })))
end)

nn.kernel("weave", function()
  local x = nn.input("x", "f32", { 2, 2 }, { strides = { 0, 1 } })
  local spaced = { strides = { 4, 2 } }
  nn.output("even", x + nn.input("z", "f32", { 2, 2 }), spaced)
  nn.output("odd", -x, spaced)
  nn.output("y", x * 2)
  nn.output("none", -nn.input("empty", "f32", { 0 }))
end)
