-- ResNet, with the weight names of torchvision and timm.
-- Parameters: depth (18, 34, 50, 101 or 152), classes, batch, size, layout, dtype.
local trained = require "trained"

local depth = nn.param("depth", 18)
local blocks = ({
  [18] = { 2, 2, 2, 2 }, [34] = { 3, 4, 6, 3 },
  [50] = { 3, 4, 6, 3 }, [101] = { 3, 4, 23, 3 }, [152] = { 3, 8, 36, 3 },
})[depth] or error("depth must be 18, 34, 50, 101 or 152, not " .. depth)

---@param x nn.Tensor
---@param name string
---@param width integer
---@param stride integer
---@return nn.Tensor
local function block(x, name, width, stride)
  local strided = { filters = width, window = 3, stride = stride }
  local layers = { strided, { filters = width, window = 3 } }
  if depth >= 50 then
    layers = { { filters = width, window = 1 }, strided, { filters = 4 * width, window = 1 } }
  end
  local y = x
  for i, layer in ipairs(layers) do
    y = trained.batch_norm(trained.conv(y, name .. ".conv" .. i, layer), name .. ".bn" .. i)
    if i < #layers then y = y:relu() end
  end
  if stride > 1 or y:dim(1) ~= x:dim(1) then
    local shortcut = { filters = y:dim(1), window = 1, stride = stride }
    x = trained.conv(x, name .. ".downsample.0", shortcut)
    x = trained.batch_norm(x, name .. ".downsample.1")
  end
  return nn.relu(y + x)
end

nn.kernel("resnet" .. depth, function()
  local x = trained.conv(trained.images(3, 224), "conv1", { filters = 64, window = 7, stride = 2 })
  x = trained.batch_norm(x, "bn1"):relu():max_pool { window = 3, stride = 2, pad = 1 }
  for stage, count in ipairs(blocks) do
    for i = 0, count - 1 do
      x = block(x, ("layer%d.%d"):format(stage, i), 32 << stage, stage > 1 and i == 0 and 2 or 1)
    end
  end
  nn.output("logits", trained.linear(x:mean { axes = { 2, 3 } }, "fc", nn.param("classes", 1000)))
end)
