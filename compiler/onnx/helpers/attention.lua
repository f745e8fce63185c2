-- Attention, and rotary position embeddings.

---x as [batch, heads, sequence, features], which at rank 4 it is already.
---@param x nn.Tensor
---@param heads? integer
---@return nn.Tensor
local function split_heads(x, heads)
  if x:rank() == 4 then return x end
  if x:rank() ~= 3 or not heads or heads < 1 or x:dim(2) % heads ~= 0 then
    error(("%s does not split into %s heads"):format(x, heads or "an unstated number of"))
  end
  return x:reshape { x:dim(0), x:dim(1), heads, x:dim(2) // heads }:transpose { 0, 2, 1, 3 }
end

---The inverse of `split_heads`, for a tensor that had `rank`.
---@param x nn.Tensor
---@param rank integer
---@return nn.Tensor
local function join_heads(x, rank)
  if rank == 4 then return x end
  return x:transpose { 0, 2, 1, 3 }:reshape { x:dim(0), x:dim(2), x:dim(1) * x:dim(3) }
end

---What is added to the scores, if anything: minus infinity where a query may not see a key.
---@param dtype string
---@param queries integer
---@param keys integer
---@param options table
---@return nn.Tensor?
local function attention_bias(dtype, queries, keys, options)
  local bias = options.mask
  local function allow(allowed) bias = nn.where(allowed, bias or nn.cast(0, dtype), -math.huge) end
  if bias and bias:dtype() == "bool" then
    bias = nil
    allow(options.mask)
  end
  if bias and bias:dtype() ~= dtype then bias = bias:cast(dtype) end
  if bias and bias:rank() == 0 then bias = bias:broadcast { keys } end
  if options.pad_mask and bias:dim(-1) < keys then
    local widths = {}
    for i = 1, bias:rank() do widths[i] = i < bias:rank() and 0 or { 0, keys - bias:dim(-1) } end
    bias = bias:pad { pad = widths, value = -math.huge }
  end
  local lengths = options.lengths and options.lengths:cast("i32"):reshape { -1, 1, 1, 1 }
  local earlier = options.past_key and options.past_key:dim(2) or lengths and lengths - queries or 0
  local key, query = nn.iota("i32", keys), nn.iota("i32", queries):reshape { queries, 1 } + earlier
  local right = options.causal and 0 or options.right
  if right then allow(nn.le(key, query + math.min(right, keys + queries))) end
  if options.left then allow(nn.ge(key, query - math.min(options.left, keys + queries))) end
  if lengths then allow(nn.lt(key, lengths)) end
  return bias
end

---What nn.attention can do itself, which is all but a window or a short mask.
---@param queries integer
---@param keys integer
---@param dtype string
---@param options table
---@return table
local function attention_options(queries, keys, dtype, options)
  local own = { scale = options.scale, name = options.name }
  local has_past = options.past_key ~= nil
  local is_short = options.pad_mask and options.mask:rank() > 0 and options.mask:dim(-1) < keys
  if options.left or options.right or is_short or has_past and options.lengths then
    own.mask = attention_bias(dtype, queries, keys, options)
    return own
  end
  own.mask, own.causal, own.count = options.mask, options.causal, options.lengths
  if own.mask and own.mask:dtype() ~= "bool" then own.mask = own.mask:cast(dtype) end
  if own.causal and not own.count then
    own.count = (has_past and options.past_key:dim(2) or 0) + queries
  end
  return own
end

---Gives `y`; `key` and `value`, after their past; and the stages from `products` to `weights`.
---@param q nn.Tensor
---@param k nn.Tensor
---@param v nn.Tensor
---@param options? table
---@return table<string, nn.Tensor>
local function attention(q, k, v, options)
  options = options or {}
  local rank, dtype, all = q:rank(), q:dtype(), {}
  local function as(x, type) return x:dtype() == type and x or x:cast(type) end
  q = split_heads(q, options.heads)
  all.key, all.value = split_heads(k, options.kv_heads), split_heads(v, options.kv_heads)
  if options.past_key then
    all.key = nn.concat({ options.past_key, all.key }, { axis = 2 })
    all.value = nn.concat({ options.past_value, all.value }, { axis = 2 })
  end
  local batch, heads, queries, groups = q:dim(0), q:dim(1), q:dim(2), all.key:dim(1)
  if groups == 0 or heads % groups ~= 0 then
    error(("%d query heads cannot share %d key heads"):format(heads, groups))
  end
  -- The heads that share a key are rows of one matrix, so that no key is copied.
  local function times(a, b, name)
    local y = a:reshape { batch, groups, heads // groups * queries, a:dim(3) }:matmul(b, name)
    return y:reshape { batch, heads, queries, b:dim(3) }
  end
  local scale, cap = options.scale or q:dim(3) ^ -0.5, options.softcap or 0
  local is_plain = cap <= 0 and not options.softmax_type
  all.products = times(q * scale, all.key:transpose { 0, 1, 3, 2 })
  all.capped = cap > 0 and cap * nn.tanh(all.products / cap) or all.products
  local bias = attention_bias(dtype, queries, all.key:dim(2), options)
  all.scores = bias and all.capped + bias or all.capped
  all.weights = as(as(all.scores, options.softmax_type or dtype):softmax(), dtype)
  all.y = times(all.weights, as(all.value, dtype), not is_plain and { name = options.name } or nil)
  if options.mask or options.lengths or options.left then -- A query that sees no key gives zeros.
    local is_blind = nn.eq(bias:reduce("max", { axes = -1, keep_dims = true }), -math.huge)
    all.y, all.weights = nn.where(is_blind, 0, all.y), nn.where(is_blind, 0, all.weights)
  end
  if is_plain then
    local own = attention_options(queries, all.key:dim(2), dtype, options)
    all.y = nn.attention(q, all.key, as(all.value, dtype), own)
  end
  all.y = join_heads(all.y, rank)
  return all
end

---Turns each pair among the first `width` features of a head, by its position's angles.
---@param x nn.Tensor
---@param cos nn.Tensor
---@param sin nn.Tensor
---@param options? table `positions`, `heads`, `width`, `interleaved` and `name`
---@return nn.Tensor
local function rotary_embedding(x, cos, sin, options)
  options = options or {}
  local heads = split_heads(x, options.heads)
  local width = options.width or heads:dim(3)
  local turned = heads:split { axis = 3, sizes = { width, heads:dim(3) - width } }[1]
  local rest = heads:slice { axis = 3, start = width }
  local sides, shape = options.interleaved and 4 or 3, turned:shape()
  shape[4] = width // 2
  table.insert(shape, sides + 1, 2)
  local function spread(angles)
    if options.positions then angles = angles:gather(options.positions) end
    return unsqueeze(angles, { 1, sides })
  end
  local signs = nn.constant(x:dtype(), options.interleaved and { 2 } or { 2, 1 }, { -1, 1 })
  local halves = turned:reshape(shape)
  local y = halves * spread(cos) + halves:flip { axes = sides } * (spread(sin) * signs)
  y = nn.concat({ y:reshape(turned:shape()), rest }, { axis = 3, name = options.name })
  return join_heads(y, x:rank())
end
