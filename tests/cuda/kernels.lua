-- Kernels that between them have all that a CUDA library's host code deals with.
local count = nn.param("count", 4)

-- Weights, constants, scalars of two sizes, and an index that may be out of range.
nn.kernel("lookup", function()
  local rows = nn.weight("rows", "f32", { 4 }) + nn.constant("f32", { 4 }, { 10, 20, 30, 40 })
  local gain, shift = nn.scalar("gain", "f32"), nn.scalar("shift", "f64")
  local found = nn.gather(rows, nn.input("index", "i32", { count }))
  nn.output("y", found * gain + nn.cast(shift, "f32"))
end)

-- None of those, and so no workspace.
nn.kernel("twice", function()
  nn.output("y", 2 * nn.input("x", "f32", { count }))
end)
