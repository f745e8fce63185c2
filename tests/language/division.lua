-- Whole quotients, remainders, and the other operators that are exact on integers. Lua's own
-- operators give the expected values.
local cases = require("cases")
local written = require("written")

local check, near, slope, scalar = written.check, written.near, written.slope, written.scalar
local f64, f32, i64, i32 = written.f64, written.f32, written.i64, written.i32
local INFINITY, NAN = written.INFINITY, written.NAN

-- Checks `f` on every pair of `values`, known in the call and known when the library is built.
local function check_pairs(name, dtype, values, f, expected_of)
  local left, right, expected = {}, {}, {}
  for _, a in ipairs(values) do
    for _, b in ipairs(values) do
      left[#left + 1], right[#right + 1], expected[#expected + 1] = a, b, expected_of(a, b)
    end
  end
  local shape = { #expected }
  for _, way in ipairs({ { "given", cases.given }, { "constant", nn.constant } }) do
    local actual = f(way[2](dtype, shape, left), way[2](dtype, shape, right))
    local description = ("%s of %s %s"):format(name, way[1], dtype)
    if dtype:find("f") then
      -- The cast rounds, which the evaluator would not do otherwise.
      check(description, actual:cast("f64"):cast(dtype), nn.constant(dtype, shape, expected))
    else -- Results are compared as f64, which would hide the low bits of an i64.
      check(description, nn.ne(actual, nn.constant(dtype, shape, expected)),
        nn.fill("f64", shape, 0))
    end
  end
end

local function floor_div(a, b) return a // b end
local function mod(a, b) return a % b end

local function whole_power(a, b)
  if b < 0 then return (a == 1 or a == -1) and whole_power(a, b % 2) or 0 end
  return b == 0 and 1 or whole_power(a * a, b // 2) * (b % 2 == 1 and a or 1)
end

for dtype, range in pairs({
  i64 = { math.mininteger, math.maxinteger }, i32 = { -1 << 31, (1 << 31) - 1 },
  i8 = { -128, 127 }, u8 = { 0, 255 },
}) do
  local low, high = range[1], range[2]
  local function wrapped(x) return (x - low & high - low) + low end
  local values = { low, high, high // 3, wrapped(-7), wrapped(-1), 0, 1, 2, 7 }
  local function check_division(name, f, expected_of)
    check_pairs(name, dtype, values, f,
      function(a, b) return b == 0 and 0 or wrapped(expected_of(a, b)) end)
  end
  cases.add(function()
    check_division("//", floor_div, floor_div)
    check_division("%", mod, mod)
    check_division("fmod", nn.fmod, math.fmod)
    check_division("trunc_div", nn.trunc_div, function(a, b) return (a - math.fmod(a, b)) // b end)
    check_pairs("^", dtype, values, nn.power, function(a, b) return wrapped(whole_power(a, b)) end)
    check_pairs("abs", dtype, { low, high, wrapped(-7) }, function(a) return a:abs() end,
      function(a) return wrapped(math.abs(a)) end)
  end)
end

for _, dtype in ipairs({ "f64", "f32" }) do
  cases.add(function()
    local values = nn.constant(dtype, { 11 },
      { 1, 0.1, -7.5, 2, -2, 3e30, 0, -0.0, INFINITY, -INFINITY, NAN }):values()
    check_pairs("//", dtype, values, floor_div, floor_div)
    check_pairs("%", dtype, values, mod, mod)
    check_pairs("fmod", dtype, values, nn.fmod, math.fmod)
    check_pairs("trunc_div", dtype, values, nn.trunc_div,
      function(a, b) return a / b < 0 and -(-a // b) or a // b end)
  end)
end

cases.add(function()
  check("// and % take a number on either side",
    nn.concat({ i32(-7) // 2, 7 // i32(-2), i32(-7) % 4, 7 % i32(-4) }), { -4, -4, 1, -1 })
  check("a literal divisor of 0 or -1 does not trap",
    nn.concat({ i32(5) // 0, i32(5) % 0, i32(-1 << 31) // -1, i32(-1 << 31) % -1 }),
    { 0, 0, -2 ^ 31, 0 })
  check("halves are divided",
    nn.concat({ written.f16(7.5) // 2, written.f16(-7.5) % 2 }), { 3, 0.5 })
  check("an integer scalar is divided exactly before it meets floats",
    f32(1) * nn.mod(scalar("i64", (1 << 60) + 3), 10), { 9 })
  check("a power of scalars is a float", nn.gt(nn.power(2, scalar("i32", -1)), 0), { 1 })
  check("a quotient has no slope",
    slope(function(x) return x // 2 + x:trunc_div(2) end, f32(3)), { 0 })
  check("the slopes of % are 1 and -(a // b)", nn.concat({
    slope(function(a) return a % 2 end, f32(-7.5)), slope(function(b) return -7.5 % b end, f32(2)),
  }), { 1, 4 })
  near("fmod's is the truncated one", slope(function(b) return nn.fmod(-7.5, b) end, f64(2)), { 3 })

  local large = (1 << 53) + 1
  check("prod is exact in integers", nn.reduce(i64(large, 3, -5), "prod") + 15 * large, { 0 })
  local a, b = i64(large, 1, 2, -large):reshape({ 2, 1, 2 }), i64(3, 0, 1, -1):reshape({ 2, 2 })
  check("so is matmul", nn.matmul(a, b):reshape({ 4 }) - i64(3 * large + 1, -1, 6 - large, large),
    { 0, 0, 0, 0 })
  check("and linear, which wraps",
    nn.linear(i32(1 << 16, 3), i32(1 << 16, 1, 2, 0):reshape({ 2, 2 }), { bias = i32(1, 2) }),
    { 4, (1 << 17) + 2 })
end)

cases.define_kernels()
