-- Runs a part of a kernel's body from the manual, with the names that such parts take for granted.
local training = require "training"

return function(text)
  nn.kernel("fragment", function()
    local names = setmetatable({ training = training, model = training.model("train") }, {
      __index = _G,
    })
    names.x, names.labels = nn.input("x", "f32", { 2, 4 }), nn.input("labels", "i32", { 2 })
    names.w = nn.inout("w", "f32", { 3, 4 })
    names.loss = names.model:linear("layer", names.x, 3):mean()
    assert(load(text, "=fragment", "t", names))()
    nn.output("result", names.loss)
  end)
end
