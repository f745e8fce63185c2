-- y = activation(x @ w + b), where x is [rows, depth] and w is [depth, columns].
--
--   nncc build specs/matmul.lua -D rows=1 -D depth=512 -D columns=1000 -D bias=true
--
-- Parameters: rows, depth, columns, bias, activation, dtype. With packed=false, w and b are passed
-- on each call.
local parameters = require "parameters"

local rows = nn.param("rows", 128)
local depth = nn.param("depth", 768)
local columns = nn.param("columns", 3072)
local has_bias = nn.param("bias", false)
local activation = parameters.activation("none")
local dtype = nn.param("dtype", "f32")
local declare_weights = parameters.packed()

nn.kernel("matmul", function()
  local x = nn.input("x", dtype, { rows, depth })
  local y = nn.matmul(x, declare_weights("w", dtype, { depth, columns }))
  if has_bias then
    y = y + declare_weights("b", dtype, { columns })
  end
  nn.output("y", activation(y))
end)
