-- Reaches the helpers for x86 that tests/generated/helpers.lua and the schedules do not.

-- Strides of up to a quarter of the lanes move by masks, and the others an element at a time.
for _, dtype in ipairs { "f32", "f64", "u8" } do
  for _, stride in ipairs { 2, 3, 4, 7 } do
    nn.kernel(("%s_stride_%d"):format(dtype, stride), function()
      local spaced = { strides = { stride } }
      nn.output("gathered", nn.input("spaced", dtype, { 43 }, spaced))
      nn.output("scattered", nn.input("dense", dtype, { 43 }), spaced)
    end)
  end
end

nn.kernel("dropped", function()
  local state = nn.inout("random", "i64", { 2 })
  local dropped = nn.dropout(nn.input("x", "f32", { 83 }), state, { p = 0.3 })
  nn.output("y", dropped.y)
  nn.update(state, dropped.state)
end)

-- A vector with any huge angle goes to the C library, so each vector has one, in another lane.
nn.kernel("huge_angles", function()
  local angles = {}
  for i = 0, 255 do angles[i + 1] = i % 17 == 0 and 1e30 or 0 end
  nn.output("y", nn.sin(nn.input("x", "f32", { 256 }) + nn.constant("f32", { 256 }, angles)))
end)
