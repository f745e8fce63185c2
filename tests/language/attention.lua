-- Attention, rms_norm and rotary.
local cases = require("cases")
local written = require("written")

local near, f32, i32, bool = written.near, written.f32, written.i32, written.bool
local INFINITY, NAN = written.INFINITY, written.NAN

local function column(...) return f32(...):reshape { -1, 1 } end

-- Queries of zeros weigh the keys that they see equally.
cases.add(function()
  local q, k, v = column(0, 0), column(1, 2, 3), column(3, 6, 12)
  near("attention averages", nn.attention(q, k, v), { 7, 7 })
  near("the last causal query sees every key", nn.attention(q, k, v, { causal = true }), { 4.5, 7 })
  near("or every key of the count", nn.attention(q, k, v, { causal = true, count = 2 }), { 3, 4.5 })
  near("a count past the end means all",
    nn.attention(q, k, v, { count = i32(9):reshape {} }), { 7, 7 })
  near("a query that sees no key gives zeros",
    nn.attention(q, k, v, { mask = bool(0, 0, 0, 1, 0, 1):reshape { 2, 3 } }), { 0, 7.5 })
  near("a mask of floats is added",
    nn.attention(q, k, v, { mask = f32(math.log(2), 0, -INFINITY) }), { 4, 4 })
  near("the scale is over the root of the depth", nn.attention(
    f32(2, 0, 0, 0):reshape { 1, 4 }, f32(0, 0, 0, 0, math.log(3), 0, 0, 0):reshape { 2, 4 },
    column(0, 4)), { 3 })
  near("and the depth may be 1",
    nn.attention(column(1), column(0, math.log(3)), column(0, 4)), { 3 })
  near("neighbouring heads share their keys", nn.attention(
    f32(0, 0, 0, 0):reshape { 4, 1, 1 }, f32(1, 1):reshape { 2, 1, 1 },
    f32(5, 7):reshape { 2, 1, 1 }), { 5, 5, 7, 7 })
end)

-- Both forms of the kernel, with a block that is partly hidden.
for _, queries in ipairs({ 1, 40 }) do
  cases.add(function()
    local q = f32(0):broadcast { queries, 1 }
    local k, v = column(1, 2, NAN, INFINITY), column(3, 6, INFINITY, NAN)
    local function attend(options) return nn.attention(q, k, v, options):mean() end
    near("keys past the count may hold anything", attend { count = i32(2):reshape {} }, { 4.5 })
    near("and so may masked ones", attend { mask = bool(1, 1, 0, 0) }, { 4.5 })
    near("but a NaN that is seen is kept", attend { mask = bool(1, 0, 0, 1) }, { NAN })

    local lowest = -3.4028234e38
    local function as_written(mask)
      return (q:matmul(f32(1, 2):reshape { 1, 2 }) + mask):softmax():matmul(column(3, 6)):mean()
    end
    near("a written mask of finite numbers hides nothing if it hides all",
      as_written(f32(lowest, lowest)), { 4.5 })
    near("and one of infinities then gives NaN", as_written(f32(-INFINITY, -INFINITY)), { NAN })
  end)
end

cases.add(function()
  near("rms_norm", nn.rms_norm(f32(1, 7), { epsilon = 0, scale = f32(5, 10) }), { 1, 14 })
  local x, quarters = f32(1, 2, 3, 4), f32(math.pi / 2, math.pi)
  local one = i32(1):reshape {}
  near("rotary pairs the halves", nn.rotary(x, one, { frequencies = quarters }), { -3, -2, 1, -4 })
  near("or neighbours",
    nn.rotary(x, one, { frequencies = quarters, interleaved = true }), { -2, 1, -3, -4 })
  near("and leaves what is past its width",
    nn.rotary(x, math.pi / 2, { width = 2 }), { -2, 1, 3, 4 })
  near("later pairs turn slower", nn.rotary(x, 2 * math.pi, { base = 16 }), { 1, -4, 3, 2 })
end)

cases.define_kernels()
