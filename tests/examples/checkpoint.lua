-- The tensors of a tiny language model, under Hugging Face's names. Each kernel writes one file.
local WIDTH, KEY_WIDTH, HIDDEN, VOCABULARY = 32, 16, 48, 50

-- The elements depend only on the name, and are exact in bf16.
local function tensor(name, shape, offset)
  local state, values = 1, {}
  for letter in name:gmatch(".") do state = (state * 31 + letter:byte()) % 65521 end
  for i = 1, shape[1] * (shape[2] or 1) do
    state = (state * 48271 + 1) % 2147483647
    values[i] = (offset or 0) + (state % 65 - 32) / 64
  end
  nn.output(name, nn.constant("bf16", shape, values))
end

local function layers(has_biases)
  for layer = 0, 1 do
    local name = "model.layers." .. layer
    for part, features in pairs { q = WIDTH, k = KEY_WIDTH, v = KEY_WIDTH, o = WIDTH } do
      local projection = ("%s.self_attn.%s_proj"):format(name, part)
      tensor(projection .. ".weight", { features, WIDTH })
      if has_biases and part ~= "o" then tensor(projection .. ".bias", { features }) end
    end
    tensor(name .. ".mlp.gate_proj.weight", { HIDDEN, WIDTH })
    tensor(name .. ".mlp.up_proj.weight", { HIDDEN, WIDTH })
    tensor(name .. ".mlp.down_proj.weight", { WIDTH, HIDDEN })
    tensor(name .. ".input_layernorm.weight", { WIDTH }, 1)
    tensor(name .. ".post_attention_layernorm.weight", { WIDTH }, 1)
  end
  tensor("model.norm.weight", { WIDTH }, 1)
  tensor("model.embed_tokens.weight", { VOCABULARY, WIDTH })
end

nn.kernel("qwen2", function() layers(true) end)
nn.kernel("llama_body", function() layers(false) end)
nn.kernel("llama_head", function() tensor("lm_head.weight", { VOCABULARY, WIDTH }) end)
