-- Makes a spec of cases, each of which pairs a tensor with the values that it should have.
--
-- The spec has three kernels, which tests/cases.sh runs in turn. `given` writes the operands to a
-- file, so that the others get them as inputs and the compiler cannot fold them away. `expected`
-- and `actual` each write one f64 vector, and `expected` prints what the elements stand for.
local cases = {}

local bodies = {}
local stage, given_count, values

local function flat(x)
  return nn.reshape(nn.cast(x, "f64"), { -1 })
end

-- A value that is only known in the call. With no `shape` it is an nn.scalar.
function cases.given(dtype, shape, list)
  given_count = given_count + 1
  local name = "given" .. given_count
  if stage == "given" then
    nn.output(name, nn.constant(dtype, shape or {}, list))
    return shape and nn.constant(dtype, shape, list) or list[1]
  end
  return shape and nn.input(name, dtype, shape) or nn.scalar(name, dtype)
end

-- `expected` is a tensor or a flat list. With no `tolerance` the values must be the same, and then
-- the sign of a zero counts.
function cases.check(description, actual, expected, tolerance)
  actual = flat(actual)
  expected = type(expected) == "table" and nn.constant("f64", { #expected }, expected)
    or flat(expected)
  assert(actual:dim(0) == expected:dim(0), description .. ": the counts of values differ")
  values[#values + 1] = stage == "expected" and expected or actual
  if stage == "expected" then
    print(actual:dim(0), tolerance or 0, description)
  end
end

function cases.add(body)
  bodies[#bodies + 1] = body
end

function cases.define_kernels()
  for _, name in ipairs({ "given", "expected", "actual" }) do
    nn.kernel(name, function()
      stage, given_count, values = name, 0, {}
      math.randomseed(1)
      for _, body in ipairs(bodies) do
        body()
      end
      if stage ~= "given" then
        nn.output("values", nn.concat(values))
      end
    end)
  end
end

return cases
