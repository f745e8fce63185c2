-- Steps that are split to fill the GPU, each just large enough for that.
local function input(name, shape, memory) return nn.input(name, "f32", shape, memory) end

-- The length is a prime, so the last slab runs past the end. A padding of 0 would be the maximum.
nn.kernel("uneven", function()
  local x = input("x", { 2, 9973 })
  nn.output("top", nn.reduce(-1 - nn.abs(x), "max", { axes = 1 }))
  nn.output("total", nn.sum(nn.input("n", "i32", { 9973 })))
end)

-- The batch is too short to make the slabs, so the rows are cut too.
nn.kernel("channels", function()
  local x = input("x", { 3, 4, 60, 52 })
  nn.output("y", nn.batch_norm_training(x, input("scale", { 4 }), input("bias", { 4 })).y)
end)

nn.kernel("columns", function() nn.output("y", nn.sum(input("x", { 1031, 24 }), { axes = 0 })) end)

nn.kernel("softmax", function() nn.output("y", nn.softmax(input("x", { 2, 9216 }))) end)

nn.kernel("ranged", function()
  nn.output("y", nn.sum(nn.abs(input("x", { 2, "length" })), { axes = 1 }))
end)

-- Each of 37 places is named about 16 times, and the last of those must win.
nn.kernel("scatters", function()
  local places = nn.input("places", "u8", { 601 }):cast("i32") % 37
  nn.output("last", input("x", { 37, 140 }):scatter(places, input("rows", { 601, 140 })))
  nn.output("sums", input("z", { 3, 37 }):scatter(places, input("columns", { 3, 601 }),
    { axis = 1, reduce = "sum" }))
end)
