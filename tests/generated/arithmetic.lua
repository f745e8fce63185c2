-- Values that go wrong when a compiler takes liberties with floating-point arithmetic.
nn.kernel("arithmetic", function()
  local x = nn.input("x", "f32", { 20 })
  nn.output("exp", nn.exp(x))
  nn.output("softmax", nn.softmax(x * 1e12))
  nn.output("third", x / 3)
  nn.output("tenth", nn.cast(x, "f64") * 0.1)
  nn.output("same", nn.cast(nn.eq(nn.log(x), nn.log(x)), "i32"))
end)
