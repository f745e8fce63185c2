-- y = softmax(x) along one axis, or its logarithm with log=true.
--
--   nncc build specs/softmax.lua -D shape=12x128x128
--
-- Parameters: shape, axis, log, dtype.
local parameters = require "parameters"

local shape = parameters.sizes("shape", "128x1000")
local axis = nn.param("axis", -1)
local softmax = nn.param("log", false) and nn.log_softmax or nn.softmax
local dtype = nn.param("dtype", "f32")

nn.kernel("softmax", function()
  nn.output("y", softmax(nn.input("x", dtype, shape), { axes = axis }))
end)
