-- A spec that needs one of the modules that come with nncc.
local training = require "training"

nn.kernel("doubled", function()
  nn.output("y", nn.input("x", "f32", { nn.param("n", 1) + (training.extra or 0) }) * 2)
end)
