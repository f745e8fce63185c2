-- LeNet-5 as PyTorch's tutorials have it, with ReLU and max pooling.
-- Parameters: classes, batch, size, layout, dtype.
local trained = require "trained"

nn.kernel("lenet5", function()
  local x = trained.images(1, 32)
  for number, filters in ipairs { 6, 16 } do
    x = trained.conv(x, "conv" .. number, { filters = filters, window = 5, pad = 0, bias = true })
    x = x:relu():max_pool { window = 2 }
  end
  x = trained.linear(x:reshape { x:dim(0), -1 }, "fc1", 120):relu()
  x = trained.linear(x, "fc2", 84):relu()
  nn.output("logits", trained.linear(x, "fc3", nn.param("classes", 10)))
end)
