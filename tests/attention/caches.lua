-- The two ways to keep keys and values between calls.
local ROOM, HEADS, DEPTH = nn.param("room", 64), 2, 16

local function declare_step()
  local shape = { HEADS, "tokens", DEPTH }
  return nn.input("q", "f32", shape), nn.input("k", "f32", shape), nn.input("v", "f32", shape)
end

-- A cache of fixed size is written at a position, and has a count.
nn.kernel("scattered", function()
  local q, k, v = declare_step()
  local past = nn.input("place", "u8", {}):cast("i32") % 16
  local function stored(name, new)
    local cache = nn.inout(name, "f16", { HEADS, ROOM, DEPTH })
    local updated = cache:scatter(past + nn.iota("i32", q:dim(1)), new:cast("f16"), { axis = 1 })
    nn.update(cache, updated)
    return updated
  end
  local options = { causal = true, count = past + q:dim(1) }
  nn.output("y", nn.attention(q, stored("keys", k), stored("values", v), options))
end)

-- A cache whose size has a range grows.
local function grow(q, k, v)
  local function grown(name, new)
    local cache = nn.inout(name, "f32", { HEADS, "past", DEPTH })
    local longer = nn.concat({ cache, new }, { axis = 1 })
    nn.update(cache, longer)
    return longer
  end
  nn.output("y", nn.attention(q, grown("keys", k), grown("values", v), { causal = true }))
end
nn.kernel("grown", function() grow(declare_step()) end)

-- Other kernels share it, though they make it less long.
nn.kernel("grown_by_one", function()
  local x = nn.input("x", "f32", { HEADS, 1, DEPTH })
  grow(x, x, -x)
end)
nn.kernel("faded", function()
  local keys = nn.inout("keys", "f32", { HEADS, "past", DEPTH })
  nn.update(keys, keys * 0.5)
end)
