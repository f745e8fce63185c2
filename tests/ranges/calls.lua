-- The kernels of calls.c, for -D rows=1..40 -D past=0..6.
nn.kernel("extend", function()
  local past = nn.input("history", "f32", { 2, "past" })
  local w = nn.weight("w", "f32", { 2, 1 })
  local x = nn.input("x", "f32", { 2, "rows" })
  nn.output("y", nn.concat({ past, x * w }, { axis = 1 }))
  nn.output("mean", x:mean())
end)

nn.kernel("fixed", function()
  nn.output("y", -nn.input("x", "f32", { 3 }))
end)
