-- What is easy to get wrong on the small targets.

-- The helpers that need more precision than a product and a sum have, where the two are not fused.
for _, beside in ipairs { "f32", "f64" } do
  nn.kernel("beside_" .. beside, function()
    local x, y = nn.input("x", "f32", { 23 }), nn.input("y", "f32", { 23 })
    local other = nn.input("other", beside, { 23 })
    local results = { nn.sin(x * 64), nn.exp(x * 16), nn.abs(x) ^ y, nn.swish(x, { alpha = 1.7 }) }
    for number, result in ipairs(results) do
      nn.output("y" .. number, nn.cast(nn.cast(result, beside) + other, "f32"))
    end
  end)
end

-- Indices have 32 bits on some targets, and the last key that a query sees here needs more.
nn.kernel("long_reach", function()
  local q = nn.input("q", "f32", { 2, 9, 4 })
  local k, v = nn.input("k", "f32", { 2, 7, 4 }), nn.input("v", "f32", { 2, 7, 4 })
  local reach = 0x7fffffff - nn.input("less", "u8", {}):cast("i32") % 2
  local is_seen = nn.lt(nn.iota("i32", 7) - nn.iota("i32", 9):reshape { 9, 1 }, reach)
  local scores = nn.where(is_seen, q:matmul(k:transpose { 0, 2, 1 }), -math.huge)
  nn.output("y", scores:softmax():matmul(v))
end)
