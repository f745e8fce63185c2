-- What tests/attention/forms.lua leaves out of the GPU's kernels: half types, long caches, and
-- hidden keys that hold NaN.
local dtype = nn.param("dtype", "f16")

local function declare(queries, keys, depth, heads)
  heads = heads or 1
  local function input(name, length) return nn.input(name, dtype, { heads, length, depth }) end
  return input("q", queries), input("k", keys), input("v", keys)
end

nn.kernel("causal", function()
  local q, k, v = declare(70, 150, 40)
  nn.output("y", nn.attention(q, k, v, { causal = true }))
end)

-- Every third key is hidden, and its key and value are NaN. The first query sees no key at all.
local spoiled = { spoiled = { 40, 100 }, spoiled_token = { 1, 100 }, spoiled_pieces = { 2, 6000 } }
for name, sizes in pairs(spoiled) do
  nn.kernel(name, function()
    local queries, keys = table.unpack(sizes)
    local q, k, v = declare(queries, keys, 16)
    local is_shown = nn.ne(nn.input("offset", "u8", {}):cast("i32") % 3, nn.iota("i32", keys) % 3)
    local function spoil(x) return nn.where(is_shown:reshape { keys, 1 }, x, 0 / 0) end
    local sees = nn.ne(nn.iota("i32", queries), queries > 1 and 0 or -1):reshape { queries, 1 }
    nn.output("y", nn.attention(q, spoil(k), spoil(v), { mask = is_shown & sees }))
  end)
end

-- So few blocks that the keys are split, and a count that leaves some pieces empty.
for name, queries in pairs { token_pieces = 1, block_pieces = 20 } do
  nn.kernel(name, function()
    local q, k, v = declare(queries, 4000, 32, 2)
    local extra = nn.input("extra", "u8", { 2 }):cast("i32") % 2 * 40
    local count = nn.iota("i32", 2) * 3000 + 30 + extra
    nn.output("y", nn.attention(q, k, v, { causal = true, count = count }):tanh())
  end)
end

-- The factors come from a projection, and so lie in the workspace.
nn.kernel("projected", function()
  local x = nn.input("x", dtype, { 50, 32 }):linear(nn.weight("w", dtype, { 96, 32 })) / 8
  local function part(i)
    local columns = x:slice { axis = 1, start = 32 * i, stop = 32 * i + 32 }
    return columns:reshape { 50, 2, 16 }:transpose { 1, 0, 2 }
  end
  nn.output("y", nn.attention(part(0), part(1), part(2)))
end)

nn.kernel("deep", function() nn.output("y", nn.attention(declare(40, 40, 600))) end)
