-- Layer normalization along the last axis, then a scale and a bias for each of its elements.
--
--   nncc build specs/layer_norm.lua -D shape=4x128x1024
--
-- Parameters: shape, epsilon, dtype.
local parameters = require "parameters"

local shape = parameters.sizes("shape", "128x768")
local epsilon = nn.param("epsilon", 1e-5)
local dtype = nn.param("dtype", "f32")

nn.kernel("layer_norm", function()
  local x = nn.input("x", dtype, shape)
  local scale = nn.weight("scale", dtype, { x:dim(-1) })
  local bias = nn.weight("bias", dtype, { x:dim(-1) })
  nn.output("y", nn.layer_norm(x, { scale = scale, bias = bias, epsilon = epsilon }))
end)
