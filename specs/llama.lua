-- A language model of the Llama family, from a Hugging Face checkpoint as it is. That includes
-- SmolLM, TinyLlama, Mistral and Qwen2.
--
--   checkpoint  The absolute path of the folder with config.json and the safetensors. Without one,
--               the model has SmolLM2-135M's sizes, and `pack` takes the weights.
--   room        How many positions the caches hold.
--   count       How many tokens one call of llama_prompt takes. Give it a range, such as 1..128.
--   cache       The caches' type: f32, f16 or bf16.
--
-- Both kernels take `tokens`, the `position` of the first of those, and each layer's caches. They
-- give the `logits` of the token that comes next. llama_token takes just one token.
local CHECKPOINT, ROOM = nn.param("checkpoint", ""), nn.param("room", 2048)
local CACHE, COUNT = nn.param("cache", "f32"), nn.param("count", 128)

local config = CHECKPOINT ~= "" and nn.load_json(CHECKPOINT .. "/config.json") or {
  model_type = "llama",
  vocab_size = 49152,
  hidden_size = 576,
  intermediate_size = 1536,
  num_hidden_layers = 30,
  num_attention_heads = 9,
  num_key_value_heads = 3,
  rms_norm_eps = 1e-5,
  rope_theta = 100000,
  tie_word_embeddings = true,
}
local WIDTH, HEADS = config.hidden_size, config.num_attention_heads
local KEY_HEADS = config.num_key_value_heads or HEADS

---Refuses a checkpoint that this spec would compute wrongly.
---@param name string
---@param value any
---@param is_known boolean
local function require_known(name, value, is_known)
  if not is_known then
    error(("%s/config.json: %s = %s is not supported"):format(CHECKPOINT, name, value), 2)
  end
end

local families = { llama = true, mistral = true, qwen2 = true }
local has_window = config.model_type ~= "qwen2" or config.use_sliding_window
local window = has_window and config.sliding_window or ROOM
require_known("model_type", config.model_type, families[config.model_type])
require_known("hidden_act", config.hidden_act, (config.hidden_act or "silu") == "silu")
require_known("is_causal", config.is_causal, config.is_causal ~= false)
require_known("quantization_config", "{...}", not config.quantization_config)
require_known("sliding_window", ("%d, with room=%d,"):format(window, ROOM), window >= ROOM)
local DEPTH = config.head_dim or WIDTH // HEADS

---The angle by which one position turns each pair of a head's features.
---@return nn.Tensor
local function rotary_frequencies()
  -- As in transformers, the older key wins. Model cards tell people to add it.
  local scaling = config.rope_scaling or {}
  local rope = next(scaling) and scaling or config.rope_parameters or {}
  local kind, base = rope.rope_type or rope.type or "default", rope.rope_theta or config.rope_theta
  require_known("rope_type", kind, kind == "default" or kind == "linear" or kind == "llama3")
  local share = rope.partial_rotary_factor or config.partial_rotary_factor or 1
  require_known("partial_rotary_factor", share, share == 1)
  local frequencies = {}
  for pair = 0, DEPTH // 2 - 1 do
    local frequency, kept = (base or 10000) ^ (-2 * pair / DEPTH), kind == "default" and 1 or 0
    if kind == "llama3" then -- Only the pairs that turn slowly are stretched.
      local span = rope.original_max_position_embeddings or config.max_position_embeddings
      local turns = span * frequency / (2 * math.pi)
      local low, high = rope.low_freq_factor, rope.high_freq_factor
      kept = math.min(math.max((turns - low) / (high - low), 0), 1)
    end
    frequencies[pair + 1] = frequency * (kept + (1 - kept) / (rope.factor or 1))
  end
  return nn.constant("f32", { #frequencies }, frequencies)
end

---@param reader fun(path: string): table
---@param path string
---@return table?
local function load_if_there(reader, path)
  local is_read, result = pcall(reader, path)
  if is_read then return result end
  if tostring(result):find("No such file") then return nil end
  return reader(path) -- It fails again, with its own message.
end

---Every tensor of the checkpoint, which may be in one file or in several. If both are there,
---transformers takes the one file.
---@return table<string, nn.Tensor>
local function load_checkpoint()
  local whole = CHECKPOINT .. "/model.safetensors"
  local all = load_if_there(nn.load, whole)
  if all then return all end
  local index = load_if_there(nn.load_json, whole .. ".index.json")
  if not index then return nn.load(whole) end -- Its error names the usual file.
  local files, tensors = {}, {}
  for name, file in pairs(index.weight_map) do
    files[file] = files[file] or nn.load(CHECKPOINT .. "/" .. file)
    tensors[name] = files[file][name]
  end
  return tensors
end

local frequencies, stored = rotary_frequencies(), CHECKPOINT ~= "" and load_checkpoint()

---@param name string
---@param shape integer[]
---@return nn.Tensor
local function weight(name, shape)
  if not stored then return nn.weight(name, "bf16", shape) end
  return assert(stored[name], "the checkpoint has no " .. name):reshape(shape)
end

---@param x nn.Tensor
---@param name string
---@return nn.Tensor
local function norm(x, name)
  local scale = weight(name .. ".weight", { WIDTH }):cast("f32")
  return x:rms_norm { scale = scale, epsilon = config.rms_norm_eps or 1e-6, name = name }
end

---@param x nn.Tensor
---@param name string
---@param features integer
---@return nn.Tensor
local function linear(x, name, features)
  local w = weight(name .. ".weight", { features, x:dim(1) }):cast("f32")
  local bias = stored and rawget(stored, name .. ".bias")
  return x:linear(w, { bias = bias and bias:cast("f32") or nil, name = name })
end

---Writes `new` to a cache, and returns the whole cache.
---@param name string
---@param places nn.Tensor
---@param new nn.Tensor
---@return nn.Tensor
local function remember(name, places, new)
  local cache = nn.inout(name, CACHE, { KEY_HEADS, ROOM, DEPTH })
  local updated = cache:scatter(places, new:cast(CACHE), { axis = 1 })
  nn.update(cache, updated)
  return updated
end

---@param x nn.Tensor
---@param name string
---@param position nn.Tensor
---@return nn.Tensor
local function self_attention(x, name, position)
  local count, places = x:dim(0), position + nn.iota("i32", x:dim(0))
  local function project(part, heads)
    local y = linear(x, name .. part, heads * DEPTH)
    return y:reshape { count, heads, DEPTH }:transpose { 1, 0, 2 }
  end
  local q = project(".q_proj", HEADS):rotary(places, { frequencies = frequencies })
  local k = project(".k_proj", KEY_HEADS):rotary(places, { frequencies = frequencies })
  local keys = remember(name .. ".keys", places, k)
  local values = remember(name .. ".values", places, project(".v_proj", KEY_HEADS))
  local y = q:attention(keys, values, { causal = true, count = position + count, name = name })
  return linear(y:transpose { 1, 0, 2 }:reshape { count, HEADS * DEPTH }, name .. ".o_proj", WIDTH)
end

---@param x nn.Tensor
---@param name string
---@return nn.Tensor
local function feed_forward(x, name)
  local gate = linear(x, name .. ".gate_proj", config.intermediate_size):swish()
  local up = linear(x, name .. ".up_proj", config.intermediate_size)
  return linear(gate * up, name .. ".down_proj", WIDTH)
end

---@param count integer how many tokens it takes
local function predict(count)
  local tokens, position = nn.input("tokens", "i32", { count }), nn.scalar("position", "i32")
  local shape = { config.vocab_size, WIDTH }
  -- A tied table may have been saved under either of its names.
  local is_tied, table_name = config.tie_word_embeddings, "model.embed_tokens.weight"
  if is_tied and stored and not rawget(stored, table_name) then table_name = "lm_head.weight" end
  local embedding = weight(table_name, shape):cast("f32")
  local x = embedding:gather(tokens)
  for layer = 0, config.num_hidden_layers - 1 do
    local name = "model.layers." .. layer
    x = x + self_attention(norm(x, name .. ".input_layernorm"), name .. ".self_attn", position)
    x = x + feed_forward(norm(x, name .. ".post_attention_layernorm"), name .. ".mlp")
  end
  local head = is_tied and embedding or weight("lm_head.weight", shape):cast("f32")
  nn.output("logits", norm(x:slice { start = -1 }, "model.norm"):linear(head):reshape { -1 })
end

nn.kernel("llama_prompt", function() predict(COUNT) end)
nn.kernel("llama_token", function() predict(1) end)
