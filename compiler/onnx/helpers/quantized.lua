-- Quantized operators.

---Dequantizes x. A scale that is a vector runs along `axis`, and one of a higher rank broadcasts.
---@param x nn.Tensor
---@param scale nn.Tensor
---@param zero_point? nn.Tensor
---@param axis integer
---@return nn.Tensor
local function to_real(x, scale, zero_point, axis)
  if scale:rank() <= 1 then return x:dequantize(scale, { zero_point = zero_point, axis = axis }) end
  return (x:cast("f32") - (zero_point and zero_point:cast("f32") or 0)) * scale
end

---@param x nn.Tensor
---@param scale nn.Tensor
---@param zero_point? nn.Tensor
---@param dtype nn.Dtype
---@return nn.Tensor
local function to_bytes(x, scale, zero_point, dtype)
  return x:quantize(scale, { zero_point = zero_point, dtype = dtype })
end

---Quantizes x to u8, so that its range and 0 fit exactly. Zeros alone get a scale of 1.
---@param x nn.Tensor
---@param options? { name: string? }
---@return { y: nn.Tensor, scale: nn.Tensor, zero_point: nn.Tensor }
local function quantize_by_range(x, options)
  local low, high = nn.minimum(x:reduce("min"), 0), nn.maximum(x:reduce("max"), 0)
  local scale = nn.where(nn.eq(low, high), 1, (high - low) / 255)
  local zero_point = nn.quantize(-low, scale)
  local y = x:quantize(scale, { zero_point = zero_point, name = options and options.name })
  return { y = y, scale = scale, zero_point = zero_point }
end

---The first `count` numbers in each of the `rows`. A byte holds several, the first in its low bits.
---@param bytes nn.Tensor
---@param rows integer
---@param count integer
---@param bits integer
---@return nn.Tensor
local function unpack_bits(bytes, rows, count, bits)
  local shifts = (nn.iota("i32", 8 // bits) * bits):cast("u8")
  local numbers = bytes:reshape { rows, -1, 1 }:shift_right(shifts):bitwise_and((1 << bits) - 1)
  return numbers:reshape { rows, -1 }:slice { axis = 1, stop = count }
end

---The weights of MatMulNBits, as floats of `shape`.
---@param packed nn.Tensor
---@param scales nn.Tensor
---@param zero_points? nn.Tensor
---@param shape integer[]
---@param bits integer
---@param block integer
---@return nn.Tensor
local function packed_weights(packed, scales, zero_points, shape, bits, block)
  scales = scales:reshape { shape[1], -1 }
  return unpack_bits(packed, shape[1], shape[2], bits):dequantize(scales, {
    zero_point = zero_points and unpack_bits(zero_points, shape[1], scales:dim(1), bits)
      or 1 << bits - 1,
    axis = 1, block = block,
  })
end
