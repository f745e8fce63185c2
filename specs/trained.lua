-- Layers whose weights have PyTorch's names and shapes, so that a state dict saved as safetensors
-- packs as it is. This is a module, not a spec.
local trained = {}

---@param name string
---@param shape integer[]
---@param dtype? string by default, the parameter's
---@return nn.Tensor
local function weight(name, shape, dtype)
  return nn.weight(name, dtype or nn.param("dtype", "f32"), shape)
end

---The input of an image network. Its parameters are batch, size, layout and dtype.
---@param channels integer
---@param size integer the default height and width
---@return nn.Tensor
function trained.images(channels, size)
  size = nn.param("size", size)
  local shape = { nn.param("batch", 1), channels, size, size }
  local dtype = nn.param("dtype", "f32")
  return nn.input("images", dtype, shape, { layout = nn.param("layout", "nchw") })
end

---@class trained.Convolution
---@field filters integer
---@field window integer
---@field stride? integer
---@field pad? integer by default, half the window
---@field groups? integer
---@field bias? boolean

---A Conv2d.
---@param x nn.Tensor
---@param name string
---@param layer trained.Convolution
---@return nn.Tensor
function trained.conv(x, name, layer)
  local channels = x:dim(1) // (layer.groups or 1)
  local w = weight(name .. ".weight", { layer.filters, channels, layer.window, layer.window })
  return nn.conv(x, w, {
    bias = layer.bias and weight(name .. ".bias", { layer.filters }) or nil,
    stride = layer.stride,
    pad = layer.pad or layer.window // 2,
    groups = layer.groups,
    name = name,
  })
end

---A BatchNorm2d, for inference. Its weights are `f32` in a network of a half type too.
---@param x nn.Tensor
---@param name string
---@return nn.Tensor
function trained.batch_norm(x, name)
  local dtype = nn.param("dtype", "f32") == "f64" and "f64" or "f32"
  local function part(suffix) return weight(name .. suffix, { x:dim(1) }, dtype) end
  local scale, bias = part(".weight"), part(".bias")
  local mean, var = part(".running_mean"), part(".running_var")
  return nn.batch_norm(x, scale, bias, mean, var, { name = name })
end

---A Linear.
---@param x nn.Tensor
---@param name string
---@param features integer
---@return nn.Tensor
function trained.linear(x, name, features)
  local w = weight(name .. ".weight", { features, x:dim(-1) })
  return nn.linear(x, w, { bias = weight(name .. ".bias", { features }), name = name })
end

return trained
