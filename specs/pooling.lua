-- The maximum or the average of each window, over 1 to 3 space axes. Padding counts in neither.
--
--   nncc build specs/pooling.lua -D mode=average -D window=2 -D stride=2 -D pad=0
--
-- Parameters: mode, batch, channels, size, window, stride, dilation, pad, ceil, dtype, layout.
local parameters = require "parameters"

local mode = nn.param("mode", "max")
local pool = ({ max = nn.max_pool, average = nn.avg_pool })[mode]
if not pool then
  error(("mode=%s is neither max nor average"):format(mode))
end
local image = parameters.image { batch = 1, channels = 64, size = "112x112" }
local options = {
  window = parameters.for_each_axis("window", "3", image.axes),
  stride = parameters.for_each_axis("stride", "2", image.axes),
  dilation = parameters.for_each_axis("dilation", "1", image.axes),
  pad = parameters.pad("same", image.axes),
  ceil = nn.param("ceil", false),
}

nn.kernel("pooling", function()
  local x = nn.input("x", image.dtype, image.shape, image.memory)
  nn.output("y", pool(x, options), image.memory)
end)
