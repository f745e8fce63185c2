-- Products of bytes, whose i32 results must equal the evaluator's. `seed` draws the shapes, the
-- types, the zero points and whether the data are the worst that there are.
math.randomseed(nn.param("seed", 1))

local function one(list) return list[math.random(#list)] end
local extremes = { u8 = { 255, 0 }, i8 = { -128, 127 } }

-- The values come from the call or from `pack` even where they are all the same.
local function bytes(role, name, shape, options)
  local dtype = one { "u8", "i8" }
  local extreme = math.random() < 0.4 and extremes[dtype][math.random() < 0.8 and 1 or 2]
  if role == "constant" then
    local count, values = 1, {}
    for _, size in ipairs(shape) do count = count * size end
    local least = dtype == "i8" and -128 or 0
    for i = 1, count do values[i] = extreme or math.random(0, 255) + least end
    return nn.constant(dtype, shape, values)
  end
  local x = nn[role](name, dtype, shape, options)
  if not extreme then return x end
  return x:bitwise_and(0):bitwise_or(extreme)
end

local function zero_point(x, name, count)
  local kind, dtype = math.random(5), x:dtype()
  if kind == 1 then return nil end
  if kind == 2 then return nn.input(name, dtype, {}) end
  if kind == 3 and count then return nn.weight(name, dtype, { count }) end
  return one { extremes[dtype][1], extremes[dtype][2], 77, dtype == "u8" and 128 or -3 }
end

local function convolution(groups, channels, filters)
  local layout = { layout = one { "nhwc", "nhwc", "nchw" } }
  local window = one { { 1, 1 }, { 3, 3 }, { 3, 3 }, { 3, 3 }, { 1, 3 }, { 5, 2 } }
  local shape = { one { 1, 1, 2 }, groups * channels, math.random(9, 12), math.random(5, 19) }
  local x = bytes("input", "x", shape, layout)
  local w = bytes(one { "weight", "constant" }, "w",
    { groups * filters, channels, window[1], window[2] })
  nn.output("y", x:conv(w, {
    groups = groups, stride = one { 1, 1, 2 }, dilation = one { 1, 1, 1, 2 },
    pad = one { 0, 1, { { 0, 2 }, { 3, 1 } } },
    x_zero_point = zero_point(x, "zx"), w_zero_point = zero_point(w, "zw", w:dim(0)),
    bias = math.random() < 0.3 and nn.fill("i32", { w:dim(0) }, -2147483000) or nil,
  }), layout)
end

local kinds = {
  function() convolution(1, one { 1, 3, 6, 16, 33, 64 }, one { 1, 7, 24, 70 }) end,
  function() convolution(1, one { 32, 48, 130 }, one { 16, 40 }) end,
  function() convolution(one { 2, 3 }, one { 2, 4, 5, 8 }, one { 1, 9, 16 }) end,
  function() convolution(one { 5, 16, 43, 256 }, 1, one { 1, 1, 1, 2 }) end,
  function()
    local rows, depth, columns = one { 1, 7, 30 }, one { 1, 5, 64, 701 }, one { 1, 10, 75 }
    local roles = one {
      { "input", "weight" }, { "input", "constant" }, { "input", "input" }, { "weight", "input" },
    }
    local batch = one { {}, { 3 } }
    local a = bytes(roles[1], "a", { 3, rows, depth })
    local b = bytes(roles[2], "b", batch[1] and { 3, depth, columns } or { depth, columns })
    nn.output("y", a:matmul(b, {
      a_zero_point = zero_point(a, "za", rows), b_zero_point = zero_point(b, "zb", columns),
    }))
  end,
}

for number = 1, nn.param("count", 15) do
  nn.kernel("product" .. number, kinds[(number - 1) % #kinds + 1])
end

-- Winograd's sums wrap, and only the bound on the results makes them exact. With 114 channels the
-- worst weights just keep to that of the larger tile, and with 115 they do not.
for _, channels in ipairs { 114, 115 } do
  nn.kernel("bound" .. channels, function()
    local x = nn.input("x", "u8", { 1, channels, 8, 8 }, { layout = "nhwc" }):bitwise_or(255)
    local w = nn.weight("w", "i8", { 8, channels, 3, 3 }):bitwise_and(0):bitwise_or(-128)
    nn.output("y", x:conv(w, { pad = 1 }))
  end)
end

-- 255 times -128 twice is past an i16, and 70,000 times is past an i32, where it wraps.
nn.kernel("longest", function()
  local x = nn.input("x", "u8", { 2, 70000 }):bitwise_or(255)
  nn.output("y", x:linear(nn.weight("w", "i8", { 17, 70000 }):bitwise_and(0):bitwise_or(-128)))
end)
