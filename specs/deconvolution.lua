-- y = activation(deconv(x, w) + b): the transposed convolution, which upsamples by its stride.
-- w is [channels, filters / groups, ...], as in PyTorch.
--
--   nncc build specs/deconvolution.lua -D channels=256 -D filters=128 -D size=16x16 -D window=4
--
-- Parameters: those of convolution.lua, and output_pad.
local parameters = require "parameters"

local image = parameters.image { batch = 1, channels = 128, size = "56x56" }
local filter = parameters.filter(image, { filters = 64, window = "2", stride = "2" }, true)
local output_pad = parameters.for_each_axis("output_pad", "0", image.axes)
local has_bias = nn.param("bias", true)
local activation = parameters.activation("relu")

nn.kernel("deconvolution", function()
  local x = nn.input("x", image.dtype, image.shape, image.memory)
  local w = nn.weight("w", image.dtype, filter.shape)
  local b = has_bias and nn.weight("b", image.dtype, { filter.count }) or nil
  local upsampled = nn.deconv(x, w, filter.options { bias = b, output_pad = output_pad })
  nn.output("y", activation(upsampled), image.memory)
end)
