-- A tensor of every type, as a seed for the fuzzer of safetensors.
nn.kernel("tensors", function()
  for _, dtype in ipairs { "f64", "f32", "f16", "bf16", "i64", "i32", "i8", "u8", "bool" } do
    nn.output(dtype .. "_tensor", nn.constant(dtype, { 1, 2, 1, 2 }, { 0, 1, 1, 0 }))
  end
end)
