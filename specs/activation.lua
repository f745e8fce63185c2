-- y = activation(x), for each element.
--
--   nncc build specs/activation.lua -D activation=mish -D shape=8x1024
--
-- Parameters: activation, shape, dtype.
local parameters = require "parameters"

local activation = parameters.activation("gelu")
local shape = parameters.sizes("shape", "1048576")
local dtype = nn.param("dtype", "f32")

nn.kernel("activation", function()
  nn.output("y", activation(nn.input("x", dtype, shape)))
end)
