-- The attention that is raced. Parameters: batch, heads, queries, keys, depth, causal, dtype.
local batch, heads = nn.param("batch", 8), nn.param("heads", 12)
local queries, keys = nn.param("queries", 2048), nn.param("keys", 2048)
local depth, dtype = nn.param("depth", 64), nn.param("dtype", "f32")
local causal = nn.param("causal", false)

nn.kernel("attention", function()
  local q = nn.input("q", dtype, { batch, heads, queries, depth })
  local k = nn.input("k", dtype, { batch, heads, keys, depth })
  local v = nn.input("v", dtype, { batch, heads, keys, depth })
  nn.output("y", nn.attention(q, k, v, { causal = causal }))
end)
