-- Operators that take another way when an axis is long, against plain Lua.
local cases = require("cases")
local written = require("written")

local check, NAN, INFINITY = written.check, written.NAN, written.INFINITY

local function list_of(count, entry)
  local list = {}
  for i = 1, count do list[i] = entry(i) end
  return list
end

-- The positions of `values` from 0, as a stable sort with NaN above all else would leave them.
local function sorted_positions(values, smallest)
  local function below(a, b) return a < b or (a == a and b ~= b) end
  local order = list_of(#values, function(i) return i - 1 end)
  table.sort(order, function(i, j)
    if smallest then return below(values[i + 1], values[j + 1]) end
    return below(values[j + 1], values[i + 1])
  end)
  return order
end

-- By rank, by a tournament and by the network.
for _, row in ipairs({ { 40, 40, true }, { 3001, 9 }, { 1100, 513, true } }) do
  local length, k, smallest = table.unpack(row)
  cases.add(function()
    local values = list_of(length, function() return math.random(-50, 50) end)
    for _, odd in ipairs({ NAN, INFINITY, -INFINITY, NAN, INFINITY }) do
      values[math.random(length)] = odd
    end
    local top = cases.given("f32", { length }, values):top_k(k, { smallest = smallest })
    local order = { table.unpack(sorted_positions(values, smallest), 1, k) }
    check(("the top %d of %d"):format(k, length), top.indices, order)
    check("and their values", top.values, list_of(k, function(i) return values[order[i] + 1] end))
  end)
end

cases.add(function()
  local least = math.mininteger
  check("the least integer is a value like any other",
    written.i64(0, least, -1, least):top_k(3, { smallest = true }).indices, { 1, 3, 2 })
  check("the smallest bytes", written.u8(255, 0, 7):top_k(2, { smallest = true }).values, { 0, 7 })
end)

cases.add(function()
  local count, large = 300, 1 << 53
  local whole = cases.given("i64", { count }, list_of(count, function() return large + 1 end))
  check("cumsum is exact for integers", whole:cumsum() - (nn.iota("i64", count) + 1) * large,
    list_of(count, function(i) return i end))
  local ones = cases.given("f32", { count }, list_of(count, function(i)
    return i == 280 and NAN or 1
  end))
  check("a NaN reaches no earlier sum", ones:cumsum({ exclusive = true }),
    list_of(count, function(i) return i > 280 and NAN or i - 1 end))
  check("nor a later one in reverse", ones:cumsum({ reverse = true }),
    list_of(count, function(i) return i <= 280 and NAN or count + 1 - i end))
end)

-- By factors, and by a chirp.
for _, length in ipairs({ 90, 257 }) do
  cases.add(function()
    local signal = list_of(length, function() return math.random() - 0.5 end)
    local expected = list_of(2 * (length // 2 + 1), function(i)
      local total, wave = 0, i % 2 == 1 and math.cos or math.sin
      for j, sample in ipairs(signal) do
        total = total + sample * wave(-2 * math.pi * (j - 1) * ((i - 1) // 2) / length)
      end
      return total
    end)
    local spectrum = cases.given("f32", { length }, signal):dft({ onesided = true })
    check("a dft of " .. length, spectrum, expected, 1e-5)
    local real_bins = nn.constant("i64", { 2 }, { 0, length % 2 == 0 and length // 2 or 0 })
    check("whose real terms are exactly real",
      spectrum:gather(real_bins):slice({ axis = 1, start = 1 }), { 0, 0 })
    check("and its inverse",
      spectrum:dft({ inverse = true, onesided = true, complex = true, length = length }),
      signal, 1e-5)
  end)
end

cases.add(function()
  local corners = list_of(32 * 5, function(i) return ((i - 1) // 5 >> 4 - (i - 1) % 5 & 1) * 2 end)
  local ones = cases.given("f32", { 32 }, list_of(32, function() return 1 end))
  local zeros = nn.fill("f32", { 3, 3, 3, 3, 3 }, 0)
  local y = zeros:scatter_nd(nn.constant("i64", { 32, 5 }, corners), ones)
  check("a slice with a step along each of five axes", y:sum({ axes = { 0, 2, 4 } }),
    { 8, 0, 8, 0, 0, 0, 8, 0, 8 })
end)

cases.add(function()
  local image = written.f32(NAN, 2, INFINITY):reshape({ 1, 1, 3 })
  check("the zeros round an image hide its edges",
    image:grid_sample(written.f32(-3, 0, 3, 1e30):reshape({ 1, 4, 1 })), { 0, 2, 0, 0 }, 1e-6)
end)

cases.define_kernels()
