-- Short ways to write the operands and the expected values of cases.
local cases = require("cases")

local written = { INFINITY = math.huge, NAN = 0 / 0, check = cases.check }

-- written.f32(1, 2, 3) is a vector that is only known in the call.
for dtype in ("f64 f32 f16 bf16 i64 i32 i8 u8 bool"):gmatch("%S+") do
  written[dtype] = function(...)
    return cases.given(dtype, { select("#", ...) }, { ... })
  end
end

function written.scalar(dtype, value)
  return cases.given(dtype, nil, { value })
end

-- As `check`, within the accuracy of an f32 activation, and with no regard to the sign of a zero.
function written.near(description, actual, expected)
  cases.check(description, actual, expected, 4e-6)
end

function written.has_type(x, expected)
  assert(tostring(x) == expected, ("the type is %s, not %s"):format(x, expected))
  return x
end

function written.slope(f, x)
  return nn.gradients(f(x), { x })[1]
end

return written
