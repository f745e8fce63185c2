-- Smooths a signal with a short filter.
local taps = require "taps"

nn.kernel("smooth", function()
  local x = nn.input("x", "f32", { 1, 1, "length" })
  local filter = nn.constant("f32", { 1, 1, #taps }, taps)
  nn.output("y", nn.conv(x, filter, { pad = #taps // 2 }))
end)
