local SHAPE = { 1, nn.param("heads", 12), nn.param("length", 512), 64 }
local IS_CAUSAL = nn.param("causal", false)

nn.kernel("attend", function()
  local function input(name) return nn.input(name, "f32", SHAPE) end
  nn.output("y", nn.attention(input "q", input "k", input "v", { causal = IS_CAUSAL }))
end)
