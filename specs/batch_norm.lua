-- Batch normalization of each channel. `batch_norm` applies known statistics;
-- `batch_norm_training` measures the batch's, and gives them for the backward pass.
--
--   nncc build specs/batch_norm.lua -D batch=32 -D channels=128 -D size=28x28
--
-- Parameters: batch, channels, size, epsilon, dtype, layout. With running=true, training also
-- moves running_mean and running_var towards the batch's statistics by the share `factor`.
local parameters = require "parameters"

local image = parameters.image { batch = 8, channels = 64, size = "56x56" }
local epsilon = nn.param("epsilon", 1e-5)
local running = nn.param("running", true)
local factor = nn.param("factor", 0.1)

-- Parameters and statistics are never in half precision.
local function per_channel(declare, name)
  return declare(name, image.dtype == "f64" and "f64" or "f32", { image.channels })
end

nn.kernel("batch_norm", function()
  local x = nn.input("x", image.dtype, image.shape, image.memory)
  local scale, bias = per_channel(nn.weight, "scale"), per_channel(nn.weight, "bias")
  local mean, var = per_channel(nn.weight, "mean"), per_channel(nn.weight, "var")
  nn.output("y", nn.batch_norm(x, scale, bias, mean, var, { epsilon = epsilon }), image.memory)
end)

nn.kernel("batch_norm_training", function()
  local x = nn.input("x", image.dtype, image.shape, image.memory)
  local scale, bias = per_channel(nn.input, "scale"), per_channel(nn.input, "bias")
  local options = { epsilon = epsilon }
  if running then
    options.running_mean = per_channel(nn.inout, "running_mean")
    options.running_var = per_channel(nn.inout, "running_var")
    options.factor = factor
  end
  local result = nn.batch_norm_training(x, scale, bias, options)
  if running then
    nn.update(options.running_mean, result.running_mean)
    nn.update(options.running_var, result.running_var)
  end
  nn.output("y", result.y, image.memory)
  nn.output("mean", result.mean)
  nn.output("inv_std", result.inv_std)
end)
