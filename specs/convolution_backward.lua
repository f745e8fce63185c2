-- The gradients of y = conv(x, w), from dy: one kernel for dx and one for dw.
--
--   nncc build specs/convolution_backward.lua -D batch=32 -D packed=false
--
-- The parameters describe the forward convolution: batch, channels, size, filters, window, stride,
-- dilation, pad, groups, algorithm, dtype, layout. With packed=false, w is passed on each call.
local parameters = require "parameters"

local image = parameters.image { batch = 8, channels = 64, size = "56x56" }
local filter = parameters.filter(image, { filters = 64, window = "3", stride = "1" })
local declare_weights = parameters.packed()

-- The forward convolution is there only to give its shape; nothing reads it, so it costs nothing.
local function declare_dy()
  local x, w = nn.fill(image.dtype, image.shape, 0), nn.fill(image.dtype, filter.shape, 0)
  return nn.input("dy", image.dtype, nn.conv(x, w, filter.options()):shape(), image.memory)
end

nn.kernel("convolution_backward_data", function()
  local dy = declare_dy()
  local w = declare_weights("w", image.dtype, filter.shape)
  local dx = nn.conv_backward_data(dy, w, filter.options { shape = image.shape })
  nn.output("dx", dx, image.memory)
end)

nn.kernel("convolution_backward_filter", function()
  local x = nn.input("x", image.dtype, image.shape, image.memory)
  local dy = declare_dy()
  nn.output("dw", nn.conv_backward_filter(x, dy, filter.options { shape = filter.shape }))
end)
