-- Weights that are easily stored twice, or narrowed when they must not be.
local ROWS, DEPTH = 43, 64

-- The elements are `value(row, column)`, whether or not the matrix is written as its transpose.
local function matrix(value, is_transposed)
  local values = {}
  for row = 0, ROWS - 1 do
    for column = 0, DEPTH - 1 do
      local position = is_transposed and column * ROWS + row or row * DEPTH + column
      values[position + 1] = value(row, column)
    end
  end
  return nn.constant("f32", is_transposed and { DEPTH, ROWS } or { ROWS, DEPTH }, values)
end

local function wave(row, column) return math.sin(row * 7 + column * 13) end

local function kernel(name, result)
  nn.kernel(name, function() nn.output("y", result()) end)
end

local function rows_of(w) return w:gather(nn.input("ids", "i32", { 2 })) end

-- PyTorch's TorchScript exporter writes a tied embedding so.
kernel("copied", function() return rows_of(matrix(wave)):matmul(matrix(wave, true)) end)

kernel("nearly_copied", function()
  local function other(row, column)
    return row == ROWS - 1 and column == DEPTH - 1 and 5 or wave(row, column)
  end
  return rows_of(matrix(wave)):matmul(matrix(other, true))
end)

kernel("product_first", function()
  local w = matrix(wave)
  return w:gather(nn.input("x", "f32", { 1, DEPTH }):linear(w):gt(0):cast("i32"))
end)

kernel("joined_halves", function()
  local upper, lower = matrix(wave):cast("bf16"), matrix(math.min):cast("bf16")
  return nn.input("x", "f32", { 1, DEPTH }):linear(nn.concat({ upper, lower }):cast("f32"))
end)

for name, hidden in pairs { infinite_mask = -math.huge, large_mask = -1e9 } do
  kernel(name, function()
    return rows_of(matrix(function(row, column) return column > row and hidden or 0 end))
  end)
end

local function dequantized() return nn.weight("w", "i8", { DEPTH, ROWS }):dequantize(0.01) end

kernel("quantized", function()
  return nn.input("x", "u8", { 9, DEPTH }):dequantize(0.01):matmul(dequantized())
end)

kernel("bytes_as_halves", function()
  return nn.input("x", "f16", { 9, DEPTH }):matmul(dequantized():cast("f16"))
end)
