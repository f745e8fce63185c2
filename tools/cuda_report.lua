-- What `make cuda-report` looks at beside ResNet-50: reductions with few results, and attention.

nn.kernel("squared_error", function()
  local shape = { 16, 3, 512, 512 }
  local difference = nn.input("x", "f32", shape) - nn.input("wanted", "f32", shape)
  nn.output("loss", nn.mean(difference * difference))
end)

nn.kernel("batch_norm_training", function()
  local x = nn.input("x", "f32", { 32, 64, 56, 56 })
  local scale, bias = nn.input("scale", "f32", { 64 }), nn.input("bias", "f32", { 64 })
  nn.output("y", nn.batch_norm_training(x, scale, bias).y)
end)

nn.kernel("long_softmax", function()
  nn.output("y", nn.softmax(nn.input("x", "f32", { 1, 128256 })))
end)

nn.kernel("embedding_gradient", function()
  local rows = nn.input("rows", "f32", { 50257, 768 })
  local found = nn.gather(rows, nn.input("tokens", "i32", { 16384 }))
  local dy = nn.input("dy", "f32", found:shape())
  nn.output("dx", nn.gradients(found, { rows }, { dx = dy })[1])
end)

for _, dtype in ipairs { "f16", "f32" } do
  nn.kernel("attention_" .. dtype, function()
    local function heads(name) return nn.input(name, dtype, { 8, 12, 2048, 64 }) end
    nn.output("y", nn.attention(heads("q"), heads("k"), heads("v"), { causal = true }))
  end)
end
