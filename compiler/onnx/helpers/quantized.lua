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

---The weights of DynamicQuantizeLSTM, as LSTM takes them. There is a scale for each direction, or
---for each direction and column.
---@param w nn.Tensor
---@param scale nn.Tensor
---@param zero_point? nn.Tensor
---@return nn.Tensor
local function real_gates(w, scale, zero_point)
  local shape = { scale:rank() > 0 and scale:dim(0) or 1, 1, -1 }
  local real = to_real(w, scale:reshape(shape), zero_point and zero_point:reshape(shape), 0)
  return real:transpose { 0, 2, 1 }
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

---The weights of MatMulNBits or GatherBlockQuantized, as floats of `shape`.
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

---MatMulNBits whose zero points are floats. The weights stay narrow if they are counted from the
---middle of their range. What that leaves over is the same all through a block, so it multiplies
---the sum of the block's inputs.
---@param x nn.Tensor
---@param packed nn.Tensor
---@param scales nn.Tensor
---@param zero_points nn.Tensor
---@param shape integer[]
---@param bits integer
---@param block integer
---@param options? { bias: nn.Tensor?, name: string? }
---@return nn.Tensor
local function linear_with_offsets(x, packed, scales, zero_points, shape, bits, block, options)
  local y = x:linear(packed_weights(packed, scales, nil, shape, bits, block), options)
  local by_block = { shape[1], -1 }
  local offsets = ((1 << bits - 1) - zero_points:reshape(by_block)) * scales:reshape(by_block)
  local rows = x:reshape { -1, shape[2] }:pad { pad = { 0, { 0, -shape[2] % block } } }
  local sums = rows:reshape { rows:dim(0), offsets:dim(1), block }:sum { axes = 2 }
  return y + sums:linear(offsets):reshape(y:shape())
end
