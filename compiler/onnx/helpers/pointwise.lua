-- Pointwise operators.

---Integers from a computation in f64, which may have left a whole result just short.
---@param x nn.Tensor
---@param dtype string
---@return nn.Tensor
local function truncated(x, dtype)
  local nearest = x:round()
  return nn.where(nn.le((x - nearest):abs(), x:abs() * 1e-14), nearest, x):cast(dtype)
end

---Integers to a power of another type. Only a power that is not whole goes through f64.
---@param x nn.Tensor
---@param exponent nn.Tensor
---@param options? { name: string? }
---@return nn.Tensor
local function integer_power(x, exponent, options)
  local whole = exponent:cast("i64")
  local exact = nn.power(x:cast("i64"), whole, options):cast(x:dtype())
  if not exponent:dtype():find("f") then return exact end
  local real = exponent:cast("f64")
  return nn.where(nn.eq(whole:cast("f64"), real), exact, truncated(x:cast("f64") ^ real, x:dtype()))
end

---`alpha * a + beta * b` for integers and f32 factors, rounded toward zero.
---@param a nn.Tensor
---@param b nn.Tensor|integer
---@param alpha number
---@param beta number
---@return nn.Tensor
local function blend_integers(a, b, alpha, beta)
  return nn.blend(a:cast("f64"), nn.cast(b, "f64"), single(alpha), single(beta)):cast(a:dtype())
end

---As `a % b`, but a remainder of 0 has the sign of b too.
---@param a nn.Tensor|number
---@param b nn.Tensor|number
---@param options? { name: string? }
---@return nn.Tensor
local function float_mod(a, b, options)
  local rest = nn.mod(a, b, options)
  return nn.where(nn.eq(rest, 0), nn.div(0, b), rest)
end

---@param x nn.Tensor
---@param options? { name: string? }
---@return nn.Tensor
local function sign(x, options)
  if x:dtype() == "u8" then return nn.minimum(x, 1, options) end
  return nn.where(nn.gt(x, 0), 1, nn.where(nn.lt(x, 0), -1, x), options)
end

---@param x nn.Tensor
---@param slope nn.Tensor|number
---@param options? { name: string? }
---@return nn.Tensor
local function prelu(x, slope, options)
  return nn.where(nn.lt(x, 0), x * slope, x, options)
end

---0 within `threshold` of 0, and elsewhere x moved toward 0 by `bias`.
---@param x nn.Tensor
---@param options { threshold: number, bias: number, name: string? }
---@return nn.Tensor
local function shrink(x, options)
  local threshold, bias = single(options.threshold), single(options.bias)
  local above = nn.where(nn.gt(x, threshold), x - bias, 0)
  return nn.where(nn.lt(x, -threshold), x + bias, above, { name = options.name })
end
