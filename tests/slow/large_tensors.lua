-- Each kernel reads or writes 2.2 billion elements, so an index passes 2^31, and in f16 a byte
-- offset passes 2^32. large_tensors.c has the same sizes.
local rows, columns, filters = 47001, 47008, 16
local matrix = { rows, columns }

nn.kernel("large_pointwise", function()
  nn.output("y", nn.input("x", "u8", matrix) * 3 + 1)
end)

nn.kernel("large_transpose", function()
  nn.output("y", nn.input("x", "u8", matrix):transpose { 1, 0 })
end)

-- One stride alone passes 2^31.
nn.kernel("large_stride", function()
  nn.output("y", nn.input("x", "u8", { 2, 100 }, { strides = { (rows - 1) * columns, 3 } }))
end)

nn.kernel("large_sum", function()
  nn.output("y", nn.input("x", "u8", matrix):cast("i64"):sum())
end)

nn.kernel("large_index", function()
  nn.output("y", nn.input("x", "f16", matrix):reduce_index("max"))
end)

nn.kernel("large_matmul", function()
  nn.output("y", nn.matmul(nn.input("x", "f16", matrix), nn.input("w", "f16", { columns })))
end)

-- The matrix product reads a large tensor, and this product writes one.
nn.kernel("large_conv", function()
  local x = nn.input("x", "f16", { 1, 1, rows * columns // filters })
  local w = nn.input("w", "f16", { filters, 1, 3 })
  nn.output("y", x:conv(w, { pad = 1 }), { layout = "nwc" })
end)
