-- Shapes that take the CPU's less common schedules, with edges that their blocks do not divide.
local nhwc = { layout = "nhwc" }

local function convolution(name, shape, filter, options, memory)
  nn.kernel(name, function()
    local x = nn.input("x", "f32", shape, memory)
    local y = x:conv(nn.weight("w", "f32", filter), options)
    local z = nn.input("z", "f32", y:shape(), memory)
    nn.output("y", nn.relu(y + z), memory)
    if options.algorithm then nn.output("dx", nn.gradients(y, { x }, { dx = z })[1], memory) end
  end)
end

for outputs = 2, 4 do
  convolution("five_taps" .. outputs, { 2, 20, 13, 10 }, { 24, 20, 5, 5 },
    { pad = { { 2, 1 }, { 0, 3 } }, algorithm = "winograd" .. outputs }, nhwc)
end
convolution("dilated", { 2, 18, 21, 17 }, { 16, 18, 3, 3 },
  { pad = 2, dilation = { 2, 3 }, algorithm = "winograd4" }, nhwc)
convolution("grouped", { 2, 18, 9, 11 }, { 105, 6, 3, 3 },
  { pad = 1, groups = 3, algorithm = "winograd3" })
convolution("padded_scratch", { 1, 256, 5, 6 }, { 40, 256, 3, 3 },
  { pad = 1, algorithm = "winograd2" }, nhwc)

convolution("wide_pixels", { 1, 256, 15, 19 }, { 256, 1, 3, 3 },
  { pad = 1, groups = 256 }, nhwc)
-- Large enough to be prefetched.
convolution("columns", { 1, 130, 91, 90 }, { 130, 1, 3, 3 }, { pad = 1, groups = 130 }, nhwc)
convolution("colliding_rows", { 1, 63, 65, 65 }, { 63, 1, 3, 3 }, { pad = 1, groups = 63 }, nhwc)
convolution("crowded_window", { 1, 512, 9, 10 }, { 512, 1, 5, 5 }, { pad = 2, groups = 512 }, nhwc)
convolution("crowded_lines", { 1, 512, 11, 13 }, { 512, 1, 3, 3 }, { pad = 1, groups = 512 }, nhwc)
convolution("distant", { 1, 320, 59, 58 }, { 320, 1, 3, 3 }, { pad = 1, groups = 320 }, nhwc)
nn.kernel("crowded_inside", function()
  local x = nn.input("x", "f32", { 1, 8, 6, 14 }, nhwc)
  x = x:conv(nn.weight("w", "f32", { 512, 8, 1, 1 }))
  nn.output("y", x:conv(nn.weight("v", "f32", { 512, 1, 3, 3 }), { pad = 1, groups = 512 }), nhwc)
end)

for _, dtype in ipairs { "f32", "f16", "i32", "u8" } do
  nn.kernel("transposed_" .. dtype, function()
    local shape = { 2, 70, 9, 15 }
    local x, z = nn.input("x", dtype, shape), nn.input("z", dtype, shape)
    local along = nn.input("along", dtype, shape, nhwc)
    nn.output("y", x + along * z + nn.input("bias", dtype, { 70, 1, 1 }), nhwc)
    nn.output("back", along)
  end)
end

nn.kernel("transposed_mask", function()
  local shape = { 1, 5, 3, 7 }
  local mask, x = nn.input("mask", "bool", shape), nn.input("x", "f32", shape)
  nn.output("y", nn.where(mask, nn.gelu(x), 0), nhwc)
end)

nn.kernel("padded_residuals", function()
  local x, w = nn.input("x", "f32", { 2, 6, 9, 7 }), nn.weight("w", "f32", { 6, 6, 3, 3 })
  local y = x:pad { pad = { 0, 0, { 0, 3 }, 2 } }:conv(w, { pad = 1, stride = 2 })
  y = y + y:pad { pad = { 0, 0, 1, 1 }, value = 0.5 }:conv(w):conv(w, { pad = 1 })
  nn.output("y", y:softmax { axes = 1 }:conv(w))
end)

for _, channels in ipairs { 3, 8 } do
  convolution("narrow_inputs" .. channels, { 1, channels, 11, 13 }, { 16, channels, 3, 3 },
    { pad = 1, algorithm = "winograd4" }, nhwc)
end

convolution("narrow_groups", { 1, 128, 14, 14 }, { 128, 4, 3, 3 }, { pad = 1, groups = 32 }, nhwc)
convolution("odd_groups", { 2, 15, 9, 11 }, { 35, 3, 3, 3 },
  { pad = 1, stride = 2, groups = 5 }, nhwc)
-- Large enough that both transpositions prefetch.
convolution("reused_planes", { 1, 70, 45, 47 }, { 99, 70, 1, 1 }, {})
convolution("many_planes", { 1, 170, 21, 20 }, { 29, 170, 3, 3 }, { pad = 1, stride = 2 })
convolution("few_filters", { 2, 70, 9, 11 }, { 1, 70, 1, 1 }, { stride = 2 }, nhwc)

for _, algorithm in ipairs { "auto", "direct" } do
  nn.kernel("gradient_" .. algorithm, function()
    local x = nn.input("x", "f32", { 2, 64, 16, 16 }, nhwc)
    local w = nn.input("w", "f32", { 64, 64, 3, 3 })
    local dy = nn.input("dy", "f32", x:shape(), nhwc)
    local y = x:conv(w, { pad = 1, algorithm = algorithm })
    nn.output("dw", nn.gradients(y, { w }, { dx = dy })[1])
  end)
end

-- Every image is the same one, so the input's address has no use for the image's index.
nn.kernel("broadcast_images", function()
  local x = nn.input("x", "f32", { 1, 8, 6, 7 }, nhwc):broadcast { 2, 8, 6, 7 }
  local w = nn.weight("w", "f32", { 8, 8, 3, 3 })
  nn.output("y", x:conv(w, { pad = 1, algorithm = "winograd2" }), nhwc)
end)

convolution("large_rows", { 1, 70, 63, 61 }, { 53, 70, 1, 1 }, {}, nhwc)
convolution("large_groups", { 1, 57, 70, 67 }, { 81, 19, 1, 1 }, { groups = 3 }, nhwc)
convolution("large_results", { 1, 2, 150, 141 }, { 51, 2, 3, 3 }, { pad = 1 }, nhwc)
convolution("large_planes", { 1, 33, 90, 91 }, { 3, 33, 3, 3 }, { pad = 1, stride = 2 })

-- The innermost loops have a prime length, so they cannot be unrolled.
convolution("odd_terms", { 2, 37, 9, 13 }, { 40, 37, 3, 3 },
  { pad = 1, algorithm = "direct" }, nhwc)
convolution("odd_planes", { 1, 19, 7, 9 }, { 24, 19, 1, 1 }, {})

-- The addend keeps apart the rows, which the convolution alone would merge.
nn.kernel("separate_rows", function()
  local x = nn.input("x", "f32", { 1, 64, 7, 7 }, nhwc)
  local y = x:conv(nn.weight("w", "f32", { 64, 64, 1, 1 }))
  nn.output("y", y + nn.input("z", "f32", { 1, 1, 7, 1 }), nhwc)
end)
