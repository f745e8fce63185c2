-- MobileNetV2, with torchvision's weight names. Parameters: classes, batch, size, layout, dtype.
local trained = require "trained"

---A convolution, its batch norm and ReLU6.
---@param x nn.Tensor
---@param name string
---@param layer trained.Convolution
---@return nn.Tensor
local function unit(x, name, layer)
  x = trained.batch_norm(trained.conv(x, name .. ".0", layer), name .. ".1")
  return x:relu { upper_bound = 6 }
end

---@param x nn.Tensor
---@param name string
---@param expansion integer
---@param filters integer
---@param stride integer
---@return nn.Tensor
local function inverted_residual(x, name, expansion, filters, stride)
  local position = -1
  local function next_name()
    position = position + 1
    return name .. ".conv." .. position
  end
  local width, y = expansion * x:dim(1), x
  if expansion > 1 then y = unit(y, next_name(), { filters = width, window = 1 }) end
  y = unit(y, next_name(), { filters = width, window = 3, stride = stride, groups = width })
  y = trained.conv(y, next_name(), { filters = filters, window = 1 })
  y = trained.batch_norm(y, next_name())
  return stride == 1 and filters == x:dim(1) and y + x or y
end

-- The expansion, the filters, the number of blocks, and the first one's stride.
local stages = {
  { 1, 16, 1, 1 }, { 6, 24, 2, 2 }, { 6, 32, 3, 2 }, { 6, 64, 4, 2 },
  { 6, 96, 3, 1 }, { 6, 160, 3, 2 }, { 6, 320, 1, 1 },
}

nn.kernel("mobilenet_v2", function()
  local x = unit(trained.images(3, 224), "features.0", { filters = 32, window = 3, stride = 2 })
  local number = 1
  for _, stage in ipairs(stages) do
    local expansion, filters, count, stride = table.unpack(stage)
    for i = 1, count do
      x = inverted_residual(x, "features." .. number, expansion, filters, i == 1 and stride or 1)
      number = number + 1
    end
  end
  x = unit(x, "features." .. number, { filters = 1280, window = 1 }):mean { axes = { 2, 3 } }
  nn.output("logits", trained.linear(x, "classifier.1", nn.param("classes", 1000)))
end)
