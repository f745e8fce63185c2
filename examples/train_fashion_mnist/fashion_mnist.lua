-- A small convolutional classifier of 28x28 gray images, in three kernels whose tensors meet by
-- name: `initialize` writes the first weights, `train_step` improves them, `predict` uses them.
local training = require "training"

local batch = nn.param("batch", 50)
local image_shape = { batch, 1, 28, 28 }
local classes = 10

local function network(model, images)
  local x = images:cast("f32") * (1 / 255)
  for level, filters in ipairs { 16, 32 } do
    -- Batch norm would subtract a bias again.
    x = model:conv("conv" .. level, x, filters, { 3, 3 }, { pad = 1, bias = false })
    x = model:batch_norm("norm" .. level, x):relu():max_pool { window = 2 }
  end
  -- Flattened with the channels last, as they lie in memory, so that nothing moves.
  x = x:transpose { 0, 2, 3, 1 }:reshape { batch, -1 }
  return model:linear("linear", model:dropout("dropout", x, 0.25), classes)
end

local function declare_images()
  return nn.input("images", "u8", image_shape, { layout = "nhwc" })
end

nn.kernel("initialize", function()
  network(training.model("initialize"), nn.fill("u8", image_shape, 0))
end)

nn.kernel("train_step", function()
  local images, labels = declare_images(), nn.input("labels", "u8", { batch })
  local optimizer = training.sgd { rate = nn.scalar("rate", "f32"), momentum = 0.9 }
  local model = training.model("train")
  local loss = network(model, images):cross_entropy(labels):mean()
  model:minimize(loss, optimizer)
  nn.output("loss", loss)
end)

nn.kernel("predict", function()
  local logits = network(training.model("infer"), declare_images())
  nn.output("classes", logits:reduce_index("max", { axes = 1 }))
end)
