-- One kernel for each optimizer, all going down the same bowl. The last direction is flat.
local training = require "training"

local function define(name, make_optimizer)
  nn.kernel(name, function()
    local optimizer = make_optimizer()
    local model = training.model("train")
    local w = model:parameter("w", { 4 }, training.filled(0))
    model:minimize(nn.constant("f32", { 4 }, { 1, 0.25, 4, 0 }) * w * w, optimizer)
  end)
end

define("plain_sgd", function()
  return training.sgd { rate = 0.05 }
end)
define("momentum_sgd", function()
  return training.sgd { rate = nn.scalar("rate", "f32"), momentum = 0.9 }
end)
define("default_adam", function()
  return training.adam { rate = nn.scalar("rate", "f32") }
end)
define("tuned_adam", function()
  local rate = nn.scalar("rate", "f32")
  return training.adam { rate = rate, beta1 = 0.5, beta2 = 0.75, epsilon = 0.25 }
end)
