-- A small convolutional classifier of 28x28 gray images, in three kernels whose tensors meet by
-- name: `initialize` writes the first weights, `train_step` improves them, `predict` uses them.
-- With `-D split=true`, `gradient_step` and `update_step` take the place of `train_step`.
local training = require "training"

local batch = nn.param("batch", 50)
local is_split = nn.param("split", false)
-- Without batch norm and dropout, a step does not depend on how its batch is shared among ranks.
local is_plain = nn.param("plain", false)
local image_shape = { batch, 1, 28, 28 }
local classes = 10

local function network(model, images)
  local x = images:cast("f32") * (1 / 255)
  for level, filters in ipairs { 16, 32 } do
    -- Batch norm would subtract a bias again.
    x = model:conv("conv" .. level, x, filters, { 3, 3 }, { pad = 1, bias = is_plain })
    x = is_plain and x or model:batch_norm("norm" .. level, x)
    x = x:relu():max_pool { window = 2 }
  end
  -- Flattened with the channels last, as they lie in memory, so that nothing moves.
  x = x:transpose { 0, 2, 3, 1 }:reshape { batch, -1 }
  return model:linear("linear", is_plain and x or model:dropout("dropout", x, 0.25), classes)
end

local function declare_images()
  return nn.input("images", "u8", image_shape, { layout = "nhwc" })
end

local function declare_labels()
  return nn.input("labels", "u8", { batch })
end

local function declare_optimizer()
  return training.sgd { rate = nn.scalar("rate", "f32"), momentum = 0.9 }
end

-- For the kernels that need only the network's tensors, and compute none of its layers.
local no_images = nn.fill("u8", image_shape, 0)

nn.kernel("initialize", function()
  network(training.model("initialize"), no_images)
end)

if is_split then
  nn.kernel("gradient_step", function()
    local images, labels = declare_images(), declare_labels()
    local model = training.model("train")
    local loss = network(model, images):cross_entropy(labels):mean()
    model:output_gradients(loss)
    nn.output("loss", loss)
  end)

  nn.kernel("update_step", function()
    local model = training.model("update")
    network(model, no_images)
    model:apply_gradients(declare_optimizer(), { ranks = nn.scalar("ranks", "f32") })
  end)
else
  nn.kernel("train_step", function()
    local images, labels, optimizer = declare_images(), declare_labels(), declare_optimizer()
    local model = training.model("train")
    local loss = network(model, images):cross_entropy(labels):mean()
    model:minimize(loss, optimizer)
    nn.output("loss", loss)
  end)
end

nn.kernel("predict", function()
  local logits = network(training.model("infer"), declare_images())
  nn.output("classes", logits:reduce_index("max", { axes = 1 }))
end)
