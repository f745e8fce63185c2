-- Numbers at the ends of their range, which the planner's rewriting must not turn into others.
local function image(dtype) return nn.input("x", dtype, { 1, 4, 6, 20 }) end

-- Each filter is the same few numbers, times `size`.
local function constant_filters(dtype, size)
  local values = {}
  for i = 1, 8 * 4 * 3 * 3 do values[i] = (i % 5 - 2) * size end
  return nn.constant(dtype, { 8, 4, 3, 3 }, values)
end

local function scaled(x, w, scale)
  return (x:conv(w, { pad = 1 }) + 1.5 * nn.weight("b", "f32", { 8, 1, 1 })) * scale + 1
end

-- Most results overflow, but none is NaN. The sums are whole numbers, so that no rounding decides
-- which.
nn.kernel("huge_scale", function()
  local function sums(name, w)
    return (nn.input(name, "f32", { 1, 4, 6, 20 }) * 2):round():conv(w, { algorithm = "direct" })
  end
  local w = (nn.weight("w", "f32", { 8, 4, 3, 3 }) * 9):round()
  local scale = nn.where(nn.gt(nn.weight("s", "f32", { 8, 1, 1 }), 0), 3e38, nn.fill("f32", {}, -2))
  nn.output("packed", (sums("a", w) + 2) * scale)
  nn.output("built", sums("b", constant_filters("f32", 1)) * -3e38)
end)

nn.kernel("huge_weights", function()
  nn.output("y", scaled(image("f32") * 1e-30, constant_filters("f32", 1e37), 1000))
end)

nn.kernel("tiny_scale", function()
  local y = (image("f32") * 1e35):conv(nn.weight("w", "f32", { 8, 4, 3, 3 }) * 1e-6)
  nn.output("y", y * 1e-37)
end)

nn.kernel("infinite_scale", function()
  local scale = nn.constant("f32", { 8, 1, 1 }, { math.huge, -math.huge, 0, 1, -2, 0.5, 3, 4 })
  nn.output("y", scaled(image("f32"), nn.weight("w", "f32", { 8, 4, 3, 3 }), scale))
end)

-- The batch norm multiplies by 316, which is more than weights of 250 can take in f16.
nn.kernel("half_weights", function()
  local function all(value) return nn.fill("f32", { 8 }, value) end
  local y = (image("f16") * 2 ^ -8):conv(constant_filters("f16", 125), { pad = 1 })
  nn.output("y", nn.batch_norm(y, all(1), all(0), all(0), all(0)))
end)

-- Padding is left out of the sum, in every layout, so it makes no NaN of an infinite weight.
nn.kernel("infinite_depthwise", function()
  local w = nn.weight("w", "f32", { 4, 1, 3, 3 })
  w = nn.where(nn.eq(nn.iota("i32", 36):reshape(w:shape()) % 10, 0), math.huge, w)
  for stride = 1, 2 do
    local x = nn.input("x" .. stride, "f32", { 1, 4, 9, 45 })
    nn.output("y" .. stride, x:conv(w, { pad = 1, groups = 4, stride = stride }))
  end
end)
