-- Attention in each of its forms. Every kernel should become one fused step.
local QUERIES, KEYS = nn.param("queries", 70), nn.param("keys", 150)

-- Gives q, k and v. `sizes` may change the types and the shapes.
local function declare(sizes)
  local heads, shared, depth = sizes.heads or 2, sizes.shared or sizes.heads or 2, sizes.depth or 32
  local dtype = sizes.dtype or "f32"
  return nn.input("q", dtype, { 2, heads, sizes.queries or QUERIES, depth }),
    nn.input("k", sizes.cache or dtype, { 2, shared, KEYS, depth }),
    nn.input("v", sizes.cache or dtype, { 2, shared, KEYS, sizes.values or depth })
end

local function define(name, sizes, attend)
  nn.kernel(name, function() nn.output("y", attend(declare(sizes))) end)
end

local function places(count) return nn.iota("i32", count) end
local function lower_triangle(rows, columns)
  return nn.le(places(columns), places(rows):reshape { rows, 1 })
end
local function products(q, k) return q:matmul(k:transpose { 0, 1, 3, 2 }) end

define("plain", {}, nn.attention)
define("causal", { heads = 4, shared = 2, depth = 20, values = 7 }, function(q, k, v)
  return nn.attention(q, k, v, { causal = true, scale = 3 }):tanh() + 1
end)
define("counted", { cache = "f16" }, function(q, k, v)
  local count = nn.input("count", "u8", { 2 }):cast("i64") % 64 + 60
  return nn.attention(q, k, v, { causal = true, count = count })
end)
define("masked", { dtype = "bf16", heads = 2, shared = 1 }, function(q, k, v)
  return nn.attention(q, k, v, { mask = nn.input("mask", "bool", { QUERIES, KEYS }) })
end)
local one_token = { queries = 1, heads = 3, shared = 1, cache = "bf16", depth = 40 }
define("token", one_token, function(q, k, v)
  return nn.attention(q, k, v, { mask = nn.input("bias", "f32", { 3, 1, KEYS }) })
end)

-- The rest are written out, as exporters and users write them.
define("padded", {}, function(q, k, v)
  local is_token = nn.input("is_token", "bool", { 2, 1, 1, KEYS })
  local is_seen = is_token & lower_triangle(QUERIES, KEYS)
  return (products(q, k) / 8 + nn.where(is_seen, 0, -3.4028234e38)):softmax():matmul(v)
end)
define("capped", { heads = 4, shared = 2 }, function(q, k, v)
  local function repeated(x)
    local twice = x:reshape { 2, 2, 1, KEYS, 32 }:broadcast { 2, 2, 2, KEYS, 32 }
    return twice:reshape { 2, 4, KEYS, 32 }
  end
  local scores = 5 * nn.tanh(products(q * 0.5, repeated(k) * 0.5))
  local weights = nn.where(~lower_triangle(QUERIES, KEYS), -math.huge, scores):softmax()
  return nn.where(nn.ne(weights, weights), 0, weights):matmul(repeated(v))
end)
define("traced", { depth = 8 }, function(q, k, v)
  local zero, lowest = nn.constant("f32", { 1 }, { 0 }), nn.constant("f32", { 1 }, { -math.huge })
  local is_seen = nn.input("is_query", "bool", { QUERIES, 1 }) & lower_triangle(QUERIES, KEYS)
  local weights = (products(q, k) + nn.where(is_seen, zero, lowest)):softmax()
  return nn.where(nn.ne(weights, weights), zero, weights):matmul(v)
end)
nn.kernel("interleaved", function()
  local x = nn.input("x", "f32", { QUERIES, 3, 2, 16 })
  local function part(i)
    return x:slice { axis = 1, start = i, stop = i + 1 }:transpose { 1, 2, 0, 3 }
  end
  local y = products(part(0), part(1)):softmax():matmul(part(2))
  nn.output("y", y:transpose { 0, 2, 1, 3 }:reshape { QUERIES, 32 })
end)
