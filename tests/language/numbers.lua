-- Types: Lua numbers and scalars, casts and integer arithmetic.
local cases = require("cases")
local written = require("written")

local check, has_type, scalar = written.check, written.has_type, written.scalar
local f64, f32, f16, bf16 = written.f64, written.f32, written.f16, written.bf16
local i64, i32, i8, u8, bool = written.i64, written.i32, written.i8, written.u8, written.bool
local INFINITY, NAN = written.INFINITY, written.NAN

local TENTH_IN_F32 = 13421773 / 2 ^ 27

cases.add(function()
  check("a number is exact in f64", f64(1) * 0.1, { 0.1 })
  check("a number is rounded in f32", f32(1) * 0.1, { TENTH_IN_F32 })
  check("a number takes a half type", has_type(2 * f16(1.5), "f16[1]"), { 3 })
  check("numbers alone are f32", has_type(nn.add(1, 0.5), "f32[]"), { 1.5 })
  check("an expression of numbers is exact in f64", f64(1) * nn.div(1, 3), { 1 / 3 })
  check("an f32 scalar's expression is computed in f64 there",
    f64(1) * (scalar("f32", 1) / 3), { 1 / 3 })
  check("an f64 scalar takes the type f32", f32(1) * scalar("f64", 0.1), { TENTH_IN_F32 })
  check("an f64 scalar's expression alone is f64", nn.div(scalar("f64", 1), 3), { 1 / 3 })
  check("an integer scalar meets floats", f32(0.5) + scalar("i32", 2), { 2.5 })
  check("a scalar takes a half type", has_type(bf16(2) * scalar("f32", 3), "bf16[1]"), { 6 })
  check("a whole real meets integers", has_type(i32(7) * (4 / 2), "i32[1]"), { 14 })
  check("an integer scalar's expression is exact",
    i64(1 << 60) - (scalar("i64", (1 << 60) + 1) * 1 + 2), { -3 })
  check("a large whole number is exact", i64(math.maxinteger) - (math.maxinteger - 1), { 1 })
  check("whole scalars compare exactly", nn.gt(scalar("i32", (1 << 24) + 1), 1 << 24), { 1 })
  check("an f32 scalar compares with the number that it was rounded from",
    nn.eq(scalar("f32", 0.1), 0.1), { 1 })
  check("a choice between numbers takes the type that it meets",
    f64(1) * nn.where(nn.gt(scalar("f32", 1), 0), 0.1, 2), { 0.1 })
  check("a tensor's choice between numbers is f32",
    has_type(nn.where(bool(1, 0), 1, 2), "f32[2]"), { 1, 2 })
  check("fill takes a scalar", nn.fill("f64", { 2 }, scalar("f64", 0.1)), { 0.1, 0.1 })
  check("fill rounds a number once", nn.fill("f16", { 1 }, 1 + 2 ^ -11 + 2 ^ -40), { 1 + 2 ^ -10 })
  check("iota counts from 0", nn.iota("u8", 3) + u8(0), { 0, 1, 2 })
end)

cases.add(function()
  local function cast(description, x, dtype, expected)
    check(description, nn.cast(x, dtype), expected)
  end
  cast("f32 to i32 truncates and saturates", f32(1.9, -1.9, 3e9, -3e9, INFINITY, -INFINITY, NAN),
    "i32", { 1, -1, 2 ^ 31 - 1, -2 ^ 31, 2 ^ 31 - 1, -2 ^ 31, 0 })
  cast("f64 to i32 does too", f64(2 ^ 31 - 0.5, -2 ^ 31 - 1, NAN), "i32",
    { 2 ^ 31 - 1, -2 ^ 31, 0 })
  cast("f32 to i8 does too", f32(127.9, 128, -128.9, -300, NAN), "i8", { 127, 127, -128, -128, 0 })
  cast("f16 to u8 does too", f16(-0.5, -7, 255.5, 300, NAN), "u8", { 0, 0, 255, 255, 0 })
  check("f64 to i64 does too", nn.cast(f64(2 ^ 63, -1e300, NAN, 2 ^ 53 + 2), "i64")
    - i64(math.maxinteger, math.mininteger, 0, 1 << 53), { 0, 0, 0, 2 })
  cast("i32 to i8 wraps", i32(127, 128, 256, -129), "i8", { 127, -128, 0, 127 })
  cast("i8 to u8 wraps", i8(-1, -128), "u8", { 255, 128 })
  cast("i64 to i32 wraps", i64((1 << 32) + 5, 1 << 31), "i32", { 5, -2 ^ 31 })
  cast("to bool is x ~= 0", f32(0, -0.0, 1e-40, NAN, -2), "bool", { 0, 0, 1, 1, 1 })
  cast("integers to bool do not wrap", i64(1 << 32, 256, 0), "bool", { 1, 1, 0 })
  cast("to f16 ties go to even", f32(2049, 2051, 2 ^ -25, 3 * 2 ^ -25), "f16",
    { 2048, 2052, 0, 2 ^ -23 })
  cast("to f16 overflows from 65520", f32(65519, 65520, -1e9, NAN), "f16",
    { 65504, INFINITY, -INFINITY, NAN })
  cast("to bf16 ties go to even", f32(257, 259, NAN, -0.0), "bf16", { 256, 260, NAN, -0.0 })
  cast("f64 to f16 rounds once", f64(2049 + 2 ^ -30), "f16", { 2050 })
  cast("f64 to bf16 rounds once", f64(257 + 2 ^ -30), "bf16", { 258 })
  cast("i32 to bf16 rounds once", i32((257 << 20) + 1), "bf16", { 258 << 20 })
  cast("i64 to f32 rounds once", i64((1 << 60) + (1 << 36) + 1), "f32", { 2 ^ 60 + 2 ^ 37 })
  cast("i64 to bf16 rounds once", i64((257 << 52) + 1), "bf16", { 258 << 52 })
  cast("a cast to a value's own half type rounds", f16(2048) + 1, "f16", { 2048 })
  check("halves are summed in f32", nn.cast(nn.sum(nn.broadcast(bf16(1), { 1024 })), "bf16"),
    { 1024 })
end)

cases.add(function()
  check("i8 addition wraps", i8(127, -128) + i8(1, -1), { -128, 127 })
  check("u8 subtraction wraps", 1 - u8(2, 0), { 255, 1 })
  check("i32 products wrap", i32(1 << 16, -3) * ((1 << 16) + 1), { 1 << 16, -196611 })
  check("i64 negation wraps", -i64(math.mininteger), { -2 ^ 63 })
  check("a wrapped value is what is compared", nn.lt(i8(127) + 1, 0), { 1 })
  check("u8 compares without a sign", nn.maximum(u8(200, 3), 100), { 200, 100 })
  check("sums of integers wrap", nn.sum(i32(1 << 30, 1 << 30, 5)), { 5 - 2 ^ 31 })
  check("extremes of integers", nn.reduce(i8(-128, -5), "max") - nn.reduce(i8(127, 9), "min"),
    { -14 })
  local a, b = bool(0, 0, 1, 1), bool(0, 1, 0, 1)
  check("& | ~ are and, or, exclusive or and not", nn.concat({ a & b, a | b, a ~ b, ~a }),
    { 0, 0, 0, 1, 0, 1, 1, 1, 0, 1, 1, 0, 1, 1, 0, 0 })
end)

cases.define_kernels()
