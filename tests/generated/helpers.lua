-- Reaches the helpers that an instruction set has its own code for, at every number of lanes: the
-- widest type in a kernel sets that, and a tensor of one element gives scalars.
for _, dtype in ipairs { "f32", "f64", "f16" } do
  for _, size in ipairs { 1, 23 } do
    for _, beside in ipairs(dtype == "f64" and { "f64" } or { "f32", "f64" }) do
      nn.kernel(("%s_%d_beside_%s"):format(dtype, size, beside), function()
        local x, y = nn.input("x", dtype, { size }), nn.input("y", dtype, { size })
        local results = {
          nn.maximum(x, nn.log(y)), nn.minimum(nn.log(x), y), nn.sqrt(x), nn.tanh(x),
          nn.floor(4 * x) + 8 * nn.ceil(4 * y), nn.round(4 * x),
        }
        local other = nn.input("other", beside, { size })
        for number, result in ipairs(results) do
          nn.output("y" .. number, nn.cast(nn.cast(result, beside) + other, dtype))
        end
      end)
    end
  end
end

for _, dtype in ipairs { "u8", "i8", "bf16" } do
  for _, beside in ipairs { "f32", "f64" } do
    nn.kernel(("%s_beside_%s"):format(dtype, beside), function()
      local x = nn.cast(nn.cast(nn.input("x", "f32", { 23 }) * 200, "i32"), dtype)
      nn.output("narrow", x)
      nn.output("wide", nn.cast(nn.input("y", dtype, { 23 }), beside))
    end)
  end
end
