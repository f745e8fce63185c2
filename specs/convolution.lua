-- y = activation(conv(x, w) + b), over 1 to 3 space axes; w is [filters, channels / groups, ...].
--
--   nncc build specs/convolution.lua -D channels=3 -D size=224x224 -D window=7 -D stride=2
--
-- Parameters: batch, channels, size, filters, window, stride, dilation, pad, groups, bias,
-- activation, algorithm, dtype, layout. It is depthwise where groups equals channels.
local parameters = require "parameters"

local image = parameters.image { batch = 1, channels = 64, size = "56x56" }
local filter = parameters.filter(image, { filters = 64, window = "3", stride = "1" })
local has_bias = nn.param("bias", true)
local activation = parameters.activation("relu")

nn.kernel("convolution", function()
  local x = nn.input("x", image.dtype, image.shape, image.memory)
  local w = nn.weight("w", image.dtype, filter.shape)
  local b = has_bias and nn.weight("b", image.dtype, { filter.count }) or nil
  nn.output("y", activation(nn.conv(x, w, filter.options { bias = b })), image.memory)
end)
