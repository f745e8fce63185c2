-- One kernel for each activation and notable set of options. sweep.c has a reference for each.

-- Not a multiple of any vector's lanes, so that every call also runs the tail.
local count = nn.param("n", 4099)

---@param name string the kernel's name, after "sweep_": C has already taken `exp` and its kin
---@param activation string
---@param options? table
local function define(name, activation, options)
  nn.kernel("sweep_" .. name, function()
    nn.output("y", nn.activation(nn.input("x", "f32", { count }), activation, options or {}))
  end)
end

local with_defaults = [[
  abs neg reciprocal sqrt exp log erf ceil floor round
  sin cos tan asin acos atan sinh cosh tanh asinh acosh atanh
  relu thresholded_relu elu celu gelu sigmoid softplus softsign swish mish hard_sigmoid hard_swish
]]
for name in with_defaults:gmatch("%S+") do
  define(name, name)
end

define("leaky_relu", "relu", { alpha = 0.01 })
define("relu6", "relu", { upper_bound = 6 })
define("clip", "clip", { min = -1.5, max = 2 })
define("elu_small", "elu", { alpha = 0.3 })
define("celu_small", "celu", { alpha = 0.3 })
define("gelu_tanh", "gelu", { approximate = "tanh" })
define("scaled_tanh", "scaled_tanh", { alpha = 1.7159, beta = 2 / 3 })
define("swish_steep", "swish", { alpha = 1.702 })
define("swish_shallow", "swish", { alpha = 3 / 1024 })
define("pow_square", "pow", { exponent = 2 })
define("pow_root", "pow", { exponent = 0.5 })
define("pow_fraction", "pow", { exponent = -1.5 })
define("pow_odd", "pow", { exponent = -7 })
define("pow_large", "pow", { exponent = 250.5 })
