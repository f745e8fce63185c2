-- A step of Adam that is whole, on 4 rows, and the same step in two halves, on 2 rows at a time.
local training = require "training"

local function loss_of(model, x)
  -- The batch norm's result is not used, so its running statistics do not change the gradients.
  model:batch_norm("norm", x, { factor = 0.5 })
  local gain = model:parameter("gain", {}, training.filled(1))
  local y = model:linear("layer", x, 2):tanh() * gain - 0.25
  return (y * y):mean()
end

local function optimizer()
  return training.adam { rate = 0.1 }
end

nn.kernel("whole", function()
  local model = training.model("train")
  model:minimize(loss_of(model, nn.input("x", "f32", { 4, 3 })), optimizer())
end)

nn.kernel("gradient_half", function()
  local model = training.model("train")
  model:output_gradients(loss_of(model, nn.input("x", "f32", { 2, 3 })))
end)

nn.kernel("update_half", function()
  local model = training.model("update")
  loss_of(model, nn.fill("f32", { 2, 3 }, 0))
  model:apply_gradients(optimizer(), { ranks = 2 })
end)
