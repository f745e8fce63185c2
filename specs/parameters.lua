-- The parameters that the ready-made specs share. This is a module, not a spec.
--
-- A list of sizes is written with an `x` between them, as in `-D size=224x224`. Where an option
-- has a value for each space axis, one number stands for all of them.
local parameters = {}

---A parameter that lists sizes.
---@param name string
---@param default string
---@return integer[]
function parameters.sizes(name, default)
  local text = nn.param(name, default)
  local sizes = {}
  for word in (text .. "x"):gmatch("(.-)x") do
    local size = word:match("^%d+$") and math.tointeger(tonumber(word))
    if not size then
      error(("%s=%s is not a size or a list of sizes, such as 3 or 3x5"):format(name, text), 2)
    end
    sizes[#sizes + 1] = size
  end
  return sizes
end

---A parameter with a value for each space axis.
---@param name string
---@param default string
---@param axes integer
---@return integer[]
function parameters.for_each_axis(name, default, axes)
  local sizes = parameters.sizes(name, default)
  if #sizes ~= 1 and #sizes ~= axes then
    error(("%s has %d values, but size has %d"):format(name, #sizes, axes), 2)
  end
  for axis = #sizes + 1, axes do
    sizes[axis] = sizes[1]
  end
  return sizes
end

---`pad`: "same", "valid", or the padding on both sides of each space axis.
---@param default string
---@param axes integer
---@return string|integer[]
function parameters.pad(default, axes)
  local text = nn.param("pad", default)
  if text == "same" or text == "valid" then
    return text
  end
  return parameters.for_each_axis("pad", default, axes)
end

---`activation`, as a function of a tensor: any activation's name, or "none".
---@param default string
---@return fun(x: table): table
function parameters.activation(default)
  local name = nn.param("activation", default)
  return function(x)
    return name == "none" and x or nn.activation(x, name)
  end
end

---`packed`, as the function that declares a tensor: a packed one is passed once and laid out for
---the kernel; any other is passed on each call, which suits one that changes as often.
---@return fun(name: string, dtype: string, shape: integer[]): table
function parameters.packed()
  return nn.param("packed", true) and nn.weight or nn.input
end

---@class Image
---@field dtype string
---@field shape integer[] batch, channels, then space
---@field channels integer
---@field axes integer how many of them are space
---@field memory { layout: string }

---`batch`, `channels`, `size` (1 to 3 space axes), `dtype` and `layout`.
---@param defaults { batch: integer, channels: integer, size: string }
---@return Image
function parameters.image(defaults)
  local channels = nn.param("channels", defaults.channels)
  local size = parameters.sizes("size", defaults.size)
  return {
    dtype = nn.param("dtype", "f32"),
    shape = { nn.param("batch", defaults.batch), channels, table.unpack(size) },
    channels = channels,
    axes = #size,
    memory = { layout = nn.param("layout", "channels_last") },
  }
end

---@class Filter
---@field count integer the channels of the result
---@field shape integer[] of the weights
---@field options fun(extra?: table): table the operator's options, added to `extra`

---`filters`, `window`, `stride`, `dilation`, `pad`, `groups` and `algorithm`.
---@param image Image
---@param defaults { filters: integer, window: string, stride: string }
---@param transposed? boolean whether the weights are a deconvolution's, input channels first
---@return Filter
function parameters.filter(image, defaults, transposed)
  local count = nn.param("filters", defaults.filters)
  local groups = nn.param("groups", 1)
  if groups < 1 or image.channels % groups ~= 0 or count % groups ~= 0 then
    local form = "groups=%d must divide channels=%d and filters=%d"
    error(form:format(groups, image.channels, count), 2)
  end
  local window = parameters.for_each_axis("window", defaults.window, image.axes)
  local stride = parameters.for_each_axis("stride", defaults.stride, image.axes)
  local dilation = parameters.for_each_axis("dilation", "1", image.axes)
  local pad = parameters.pad("same", image.axes)
  local algorithm = nn.param("algorithm", "auto")
  local outer, inner = count, image.channels
  if transposed then
    outer, inner = inner, outer
  end
  return {
    count = count,
    shape = { outer, inner // groups, table.unpack(window) },
    options = function(extra)
      local options = extra or {}
      options.stride, options.dilation, options.pad = stride, dilation, pad
      options.groups, options.algorithm = groups, algorithm
      return options
    end,
  }
end

return parameters
