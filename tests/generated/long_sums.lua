-- A product whose first term is so large that adding any one other to it changes nothing. Only
-- sums of the small terms by themselves keep them, as a transformer's outlying features need.
for _, rows in ipairs { 7, 50 } do
  nn.kernel("rows" .. rows, function()
    local depth = 4001
    local terms = nn.where(nn.eq(nn.iota("i32", depth), 0), 2 ^ 24, nn.fill("f32", {}, 0.99))
    local x = nn.input("x", "f32", { rows, depth }) * 0 + terms
    nn.output("y", x:matmul(nn.weight("w", "f32", { depth, 200 }) * 0 + 1))
  end)
end
