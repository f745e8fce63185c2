-- What is stored in a half type between steps. Each kernel starts with the same convolution.
local dtype = nn.param("dtype", "f16")
local NHWC = { layout = "channels_last" }

local function layer(x, name)
  return nn.conv(x, nn.weight(name, dtype, { 16, 16, 3, 3 }), { pad = 1 })
end

local function define(name, continue)
  nn.kernel(name, function()
    local y = layer(nn.input("x", dtype, { 2, 16, 12, 12 }, NHWC), "first"):relu()
    nn.output("y", continue(y))
  end)
end

local function pooled(y) return y:max_pool { window = 3, stride = 2, pad = 1 } end
local function residual(y) return (layer(y, "second") + y):relu() end

define("residual", function(y) return layer(residual(y), "third") end)
define("pooled", function(y) return layer(pooled(y), "second") end)

define("normalized", function(y) return y:layer_norm() + layer(y, "second") end)
define("pooled_softmax", function(y) return pooled(y):softmax() end)
define("residual_mean", function(y) return residual(y):mean { axes = { 2, 3 } } end)
define("magnified", function(y) return (layer(y, "second") / 64 + y):sin() end)
define("widened", function(y) return pooled(y:cast("f32")) end)
