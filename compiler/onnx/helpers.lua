-- ONNX's operators that take more than one call of `nn`. An imported spec gets a copy of those that
-- it uses, so it depends on no release of this file. Each is one paragraph, and calls only those
-- above it. Like the operators, they take a table of options last, with `name` in it.
-- luacheck: no unused

---The product of the list's entries from `first` to `last`; by default, of all.
---@param list integer[]
---@param first? integer
---@param last? integer
---@return integer
local function product(list, first, last)
  local result = 1
  for i = first or 1, last or #list do result = result * list[i] end
  return result
end

---Division that rounds toward zero. A divisor of 0 gives 0.
---@param a integer
---@param b integer
---@return integer
local function quotient(a, b)
  return b == 0 and 0 or (a - math.fmod(a, b)) // b
end

---`a % b`, or 0 for a divisor of 0.
---@param a integer
---@param b integer
---@return integer
local function modulo(a, b)
  return b == 0 and 0 or a % b
end

---The nearest f32.
---@param number number
---@return number
local function single(number)
  return (string.unpack("f", string.pack("f", number)))
end

---@param list? any[]
---@return any[]?
local function unless_empty(list)
  return list and #list > 0 and list or nil
end

---The place of an axis in a Lua list of `rank` entries.
---@param axis integer
---@param rank integer
---@return integer
local function place(axis, rank)
  if axis < -rank or axis >= rank then
    error(("axis %d is out of range for a tensor of rank %d"):format(axis, rank))
  end
  return axis % rank + 1
end

---The axes of x from `first` on.
---@param x nn.Tensor
---@param first integer
---@return integer[]
local function axes_from(x, first)
  local axes = {}
  for axis = first == x:rank() and first or place(first, x:rank()) - 1, x:rank() - 1 do
    axes[#axes + 1] = axis
  end
  return axes
end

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

---`start`, `start + delta`... up to but not including `limit`.
---@param dtype string
---@param start number
---@param limit number
---@param delta number
---@param options? { name: string? }
---@return nn.Tensor
local function range(dtype, start, limit, delta, options)
  if delta == 0 then error("a range cannot step by 0") end
  if dtype:find("^[iu]") then
    -- The ends are divided one by one, since the distance between them may not fit in i64.
    local count = limit // delta - start // delta
    if math.abs(limit % delta) > math.abs(start % delta) then count = count + 1 end
    if (limit > start) ~= (delta > 0) then count = 0 end
    return nn.cast(nn.iota("i64", count) * delta + start, dtype, options)
  end
  -- As in ONNX's shape inference, the distance is in the tensor's type and the quotient in f64.
  local distance = limit - start
  if dtype ~= "f64" then
    start, delta, distance = single(start), single(delta), single(single(limit) - single(start))
  end
  local count = math.max(math.ceil(distance / delta), 0)
  return nn.cast(nn.iota("f64", count) * delta + start, dtype, options)
end

---`shape`, with the size of x wherever it has 0.
---@param x nn.Tensor
---@param shape integer[]
---@return integer[]
local function copy_zeros(x, shape)
  for i, size in ipairs(shape) do
    if size == 0 then shape[i] = x:dim(i - 1) end
  end
  return shape
end

---x as a matrix, whose columns start at `axis`.
---@param x nn.Tensor
---@param axis integer
---@param options? { name: string? }
---@return nn.Tensor
local function flatten(x, axis, options)
  local shape = x:shape()
  local first = axis == #shape and axis + 1 or place(axis, #shape)
  return x:reshape({ product(shape, 1, first - 1), product(shape, first) }, options)
end

---x without `axes`; by default, without all those of size 1.
---@param x nn.Tensor
---@param axes? integer[]
---@param options? { name: string? }
---@return nn.Tensor
local function squeeze(x, axes, options)
  local dropped, shape = {}, {}
  for _, axis in ipairs(axes or {}) do dropped[place(axis, x:rank())] = true end
  for i, size in ipairs(x:shape()) do
    if dropped[i] and size ~= 1 then error(("axis %d of %s is not of size 1"):format(i - 1, x)) end
    if not dropped[i] and (axes or size ~= 1) then shape[#shape + 1] = size end
  end
  return x:reshape(shape, options)
end

---x with axes of size 1, which are `axes` of the result.
---@param x nn.Tensor
---@param axes integer[]
---@param options? { name: string? }
---@return nn.Tensor
local function unsqueeze(x, axes, options)
  local shape, places = x:shape(), {}
  for i, axis in ipairs(axes) do places[i] = place(axis, #shape + #axes) end
  table.sort(places)
  for i, at in ipairs(places) do
    if at == places[i + 1] then error(("axis %d is listed twice"):format(at - 1)) end
    table.insert(shape, at, 1)
  end
  return x:reshape(shape, options)
end

---x broadcast against `shape`, either of which may have the 1.
---@param x nn.Tensor
---@param shape integer[]
---@param options? { name: string? }
---@return nn.Tensor
local function expand(x, shape, options)
  while #shape < x:rank() do table.insert(shape, 1, 1) end
  for back = 1, x:rank() do
    if shape[#shape + 1 - back] == 1 then shape[#shape + 1 - back] = x:dim(-back) end
  end
  return x:broadcast(shape, options)
end

---@param x nn.Tensor
---@param repeats integer[]
---@param options? { name: string? }
---@return nn.Tensor
local function tile(x, repeats, options)
  local shape = x:shape()
  if #repeats ~= #shape then error(("%d repeats do not suit %s"):format(#repeats, x)) end
  for i, count in ipairs(repeats) do
    local outer, inner = product(shape, 1, i - 1), product(shape, i)
    if count ~= 1 then x = x:reshape { outer, 1, inner }:broadcast { outer, count, inner } end
    shape[i] = shape[i] * count
  end
  return x:reshape(shape, options)
end

---@param x nn.Tensor
---@param options? { name: string? }
---@return nn.Tensor
local function reverse_axes(x, options)
  local order = {}
  for i = 1, x:rank() do order[i] = x:rank() - i end
  return x:transpose(order, options)
end

---x with each of its matrices transposed. A vector stays as it is.
---@param x nn.Tensor
---@return nn.Tensor
local function swap_last_axes(x)
  local order, rank = axes_from(x, 0), x:rank()
  if rank > 1 then order[rank - 1], order[rank] = rank - 1, rank - 2 end
  return x:transpose(order)
end

---`count` sizes that add up to `size`. The last may be smaller.
---@param size integer
---@param count integer
---@return integer[]
local function equal_parts(size, count)
  local sizes, each = {}, (size + count - 1) // count
  for i = 1, count do sizes[i] = math.max(math.min(each, size - (i - 1) * each), 0) end
  return sizes
end

---As nn.slice along each of `axes`, but going backward too, no start is before the first element.
---@param x nn.Tensor
---@param options table the lists `starts`, `ends`, `axes` and `steps`, and `name`
---@return nn.Tensor
local function slice_axes(x, options)
  local count = #options.starts
  for _, name in ipairs { "ends", "axes", "steps" } do
    local list = options[name]
    if list and #list ~= count then error(("%d %s, for %d starts"):format(#list, name, count)) end
  end
  for i, start in ipairs(options.starts) do
    local axis = options.axes and options.axes[i] or i - 1
    local step = options.steps and math.max(options.steps[i], -math.maxinteger)
    start = math.max(start, -x:dim(axis))
    x = x:slice { axis = axis, start = start, stop = options.ends[i], step = step }
  end
  return x:reshape(x:shape(), { name = options.name })
end

---The slice at one position, without its axis.
---@param x nn.Tensor
---@param index integer
---@param options { axis: integer, name: string? }
---@return nn.Tensor
local function pick(x, index, options)
  local axis, size = options.axis, x:dim(options.axis)
  if index < -size or index >= size then
    error(("index %d is out of range for axis %d of %s"):format(index, axis, x))
  end
  local slice = x:slice { axis = axis, start = index % size, stop = index % size + 1 }
  return squeeze(slice, { axis }, { name = options.name })
end

---`pads` lists what goes before each axis, and then what goes after each. Less than 0 crops.
---@param x nn.Tensor
---@param pads integer[]
---@param options? { axes: integer[]?, mode: string?, value: any, name: string? }
---@return nn.Tensor
local function pad(x, pads, options)
  options = options or {}
  local axes, widths = options.axes or axes_from(x, 0), {}
  if #pads ~= 2 * #axes then error(("%d pads do not suit %d axes"):format(#pads, #axes)) end
  for i = 1, x:rank() do widths[i] = 0 end
  for i, axis in ipairs(axes) do
    local before, after = pads[i], pads[#axes + i]
    local size = x:dim(axis) + before + after
    if before < 0 then x = x:slice { axis = axis, start = -before } end
    if after < 0 then x = x:slice { axis = axis, stop = after } end
    -- A crop that passes the far end takes from the padding there.
    before = math.min(math.max(before, 0), size)
    widths[place(axis, x:rank())] = { before, size - before - x:dim(axis) }
  end
  return x:pad { pad = widths, mode = options.mode, value = options.value, name = options.name }
end

---@param x nn.Tensor
---@param block integer
---@param options { mode: "DCR"|"CRD", name: string? }
---@return nn.Tensor
local function depth_to_space(x, block, options)
  local n, c, h, w = x:dim(0), x:dim(1) // (block * block), x:dim(2), x:dim(3)
  if options.mode == "DCR" then
    x = x:reshape { n, block, block, c, h, w }:transpose { 0, 3, 4, 1, 5, 2 }
  else
    x = x:reshape { n, c, block, block, h, w }:transpose { 0, 1, 4, 2, 5, 3 }
  end
  return x:reshape({ n, c, h * block, w * block }, { name = options.name })
end

---@param x nn.Tensor
---@param block integer
---@param options { mode: "DCR"|"CRD", name: string? }
---@return nn.Tensor
local function space_to_depth(x, block, options)
  local n, c, h, w = x:dim(0), x:dim(1), x:dim(2) // block, x:dim(3) // block
  local order = options.mode == "DCR" and { 0, 3, 5, 1, 2, 4 } or { 0, 1, 3, 5, 2, 4 }
  x = x:reshape { n, c, h, block, w, block }:transpose(order)
  return x:reshape({ n, c * block * block, h, w }, { name = options.name })
end

---x with zeros below its diagonal `k` if it is the `upper` triangle, and otherwise above.
---@param x nn.Tensor
---@param k nn.Tensor|integer
---@param options? { upper: boolean?, name: string? }
---@return nn.Tensor
local function triangle(x, k, options)
  options = options or {}
  local diagonal = nn.iota("i64", x:dim(-1)) - nn.iota("i64", x:dim(-2)):reshape { x:dim(-2), 1 }
  local kept = options.upper and nn.ge(diagonal, k) or nn.le(diagonal, k)
  return nn.where(kept, x, nn.cast(0, x:dtype()), { name = options.name })
end

---As nn.reduce by "min" or "max", for bools and for no elements too.
---@param x nn.Tensor
---@param op "min"|"max"
---@param options? { axes: integer[]?, keep_dims: boolean?, name: string? }
---@return nn.Tensor
local function extreme(x, op, options)
  if x:dtype() == "bool" then return extreme(x:cast("u8"), op, options):cast("bool") end
  if product(x:shape()) > 0 then return x:reduce(op, options) end
  local zeros = x:cast("f32"):sum(options)
  return nn.cast(zeros + (op == "min" and math.huge or -math.huge), x:dtype())
end

---As nn.reduce_index along one axis, but of the last extreme.
---@param x nn.Tensor
---@param op "min"|"max"
---@param options { axes: integer, keep_dims: boolean?, name: string? }
---@return nn.Tensor
local function last_index(x, op, options)
  return x:dim(options.axes) - 1 - x:flip { axes = options.axes }:reduce_index(op, options)
end

---@param x nn.Tensor
---@param options? { axes: integer[]?, keep_dims: boolean?, name: string? }
---@return nn.Tensor
local function log_sum_exp(x, options)
  local top = extreme(x, "max", { axes = options and options.axes, keep_dims = true })
  top = nn.where(nn.lt(top:abs(), math.huge), top, 0)
  local total = nn.exp(x - top):sum(options)
  return total:log() + top:reshape(total:shape())
end

---The mean, rounded toward zero. Each element is divided first, so that no sum overflows.
---@param x nn.Tensor
---@param options? { axes: integer[]?, keep_dims: boolean?, name: string? }
---@return nn.Tensor
local function integer_mean(x, options)
  options = options or {}
  local wide, count = x:cast("i64"), 1
  for _, axis in ipairs(options.axes or axes_from(x, 0)) do count = count * x:dim(axis) end
  local rests = nn.sum(wide % count, { axes = options.axes, keep_dims = options.keep_dims })
  local below = nn.sum(wide // count, options) + rests // count
  return nn.where(nn.lt(below, 0) & nn.ne(rests % count, 0), below + 1, below):cast(x:dtype())
end

---@param x nn.Tensor
---@param options? { axes: integer[]?, keep_dims: boolean?, name: string? }
---@return nn.Tensor
local function integer_norm1(x, options)
  return x:abs():sum(options)
end

---The root of the sum of squares, rounded down. An estimate in f64 is corrected by how far its
---square is from that sum, which is small enough to be known although both of those may wrap.
---@param x nn.Tensor
---@param options? { axes: integer[]?, keep_dims: boolean?, name: string? }
---@return nn.Tensor
local function integer_norm2(x, options)
  options = options or {}
  local wide = x:cast("i64")
  local squares = nn.sum(wide * wide, { axes = options.axes, keep_dims = options.keep_dims })
  local root = x:cast("f64"):reduce("norm2", options):round():cast("i64")
  root = root + (squares - root * root) // root // 2
  return nn.where(nn.lt(squares - root * root, 0), root - 1, root):cast(x:dtype())
end

---As log_sum_exp, rounded toward zero. Only the distances from the largest element go through f64.
---@param x nn.Tensor
---@param options? { axes: integer[]?, keep_dims: boolean?, name: string? }
---@return nn.Tensor
local function integer_log_sum_exp(x, options)
  local top = extreme(x, "max", { axes = options and options.axes, keep_dims = true }):cast("i64")
  local gap = nn.cast(top - x:cast("i64"), "f64") -- negative where it is so large that it wraps
  local extra = nn.where(nn.lt(gap, 0), 0, nn.exp(-gap)):sum(options):maximum(1):log()
  local below = top:reshape(extra:shape()) + extra:cast("i64")
  return nn.where(nn.lt(below, 0) & nn.gt(extra, 0), below + 1, below):cast(x:dtype())
end

---@param x nn.Tensor
---@param axes integer|integer[]
---@param epsilon number
---@return { mean: nn.Tensor, var: nn.Tensor, inv_std: nn.Tensor }
local function moments(x, axes, epsilon)
  local mean = x:mean { axes = axes, keep_dims = true }
  local var = nn.mean((x - mean) ^ 2, { axes = axes, keep_dims = true })
  return { mean = mean, var = var, inv_std = 1 / nn.sqrt(var + epsilon) }
end

---x with an axis of channels: a vector is a batch with one channel.
---@param x nn.Tensor
---@return nn.Tensor
local function with_channels(x)
  return x:rank() == 1 and x:reshape { x:dim(0), 1 } or x
end

---As nn.batch_norm, for a vector too.
---@param x nn.Tensor
---@param ... any
---@return nn.Tensor
local function batch_norm(x, ...)
  return with_channels(x):batch_norm(...):reshape(x:shape())
end

---Normalizes by the batch's own statistics, and moves the running ones toward them.
---@param x nn.Tensor
---@param scale nn.Tensor
---@param bias nn.Tensor
---@param mean nn.Tensor
---@param var nn.Tensor
---@param options { epsilon: number, momentum: number, name: string? }
---@return { y: nn.Tensor, mean: nn.Tensor, var: nn.Tensor }
local function train_batch_norm(x, scale, bias, mean, var, options)
  local epsilon, kept, shape = options.epsilon, options.momentum, x:shape()
  x = with_channels(x)
  local y = x:batch_norm_training(scale, bias, { epsilon = epsilon, name = options.name }).y
  local batch = moments(x:cast(mean:dtype()), { 0, table.unpack(axes_from(x, 2)) }, epsilon)
  return {
    y = y:reshape(shape),
    mean = mean * kept + batch.mean:reshape { -1 } * (1 - kept),
    var = var * kept + batch.var:reshape { -1 } * (1 - kept),
  }
end

---@param x nn.Tensor
---@param scale nn.Tensor
---@param options { axes: integer|integer[], epsilon: number, name: string? }
---@return nn.Tensor
local function rms_norm(x, scale, options)
  local square = nn.mean(x * x, { axes = options.axes, keep_dims = true })
  x = x * (1 / nn.sqrt(square + options.epsilon))
  if x:dtype() ~= scale:dtype() then x = x:cast(scale:dtype()) end
  return nn.mul(x, scale, { name = options.name })
end

---By default each channel is a group. `scale` and `bias` are for each channel, or for each group.
---@param x nn.Tensor
---@param scale nn.Tensor
---@param bias nn.Tensor
---@param options { groups: integer?, epsilon: number, name: string? }
---@return nn.Tensor
local function group_norm(x, scale, bias, options)
  local groups = options.groups or x:dim(1)
  local grouped = x:reshape { x:dim(0), groups, x:dim(1) // groups, product(x:shape(), 3) }
  return grouped:layer_norm {
    scale = scale:reshape { groups, -1, 1 }, bias = bias:reshape { groups, -1, 1 },
    axes = { 2, 3 }, epsilon = options.epsilon, name = options.name,
  }:reshape(x:shape())
end

---Local response normalization, over `size` channels around each one.
---@param x nn.Tensor
---@param options { size: integer, alpha: number, beta: number, bias: number, name: string? }
---@return nn.Tensor
local function local_norm(x, options)
  local size = options.size
  local squares = nn.reshape(x * x, { x:dim(0), 1, x:dim(1), product(x:shape(), 3) })
  local mean = squares:avg_pool {
    window = { size, 1 }, stride = 1, pad = { { (size - 1) // 2, size // 2 }, 0 }, count_pad = true,
  }
  local divisor = (options.bias + options.alpha * mean:reshape(x:shape())) ^ options.beta
  return nn.div(x, divisor, { name = options.name })
end

---The padding of "same", but with the odd element before.
---@param x nn.Tensor
---@param window integer[]
---@param strides integer[]
---@param dilations integer[]
---@return integer[][]
local function same_lower(x, window, strides, dilations)
  local widths = {}
  for i, taps in ipairs(window) do
    local reach = (taps - 1) * (dilations[i] or 1) + 1
    local total = math.max(reach - 1 - (x:dim(i + 1) - 1) % (strides[i] or 1), 0)
    widths[i] = { total - total // 2, total // 2 }
  end
  return widths
end

---nn.deconv, with the padding that gives `size`: by default, the input's times the stride.
---@param x nn.Tensor
---@param w nn.Tensor
---@param options? table nn.deconv's, `size` and `odd_before`
---@return nn.Tensor
local function deconv_to_size(x, w, options)
  options = options or {}
  local function along(i, name, default)
    return type(options[name]) == "table" and options[name][i] or options[name] or default
  end
  local widths, extra, count = {}, {}, x:rank() - 2
  for i = 1, count do
    local stride, input = along(i, "stride", 1), x:dim(i + 1)
    local size = options.size and options.size[#options.size - count + i] or input * stride
    local full = (input - 1) * stride + along(i, "dilation", 1) * (w:dim(i + 1) - 1) + 1
    extra[i] = math.max(along(i, "output_pad", 0), size - full)
    local total = full + extra[i] - size
    local before = options.odd_before and total - total // 2 or total // 2
    widths[i] = { before, total - before }
  end
  options.pad, options.output_pad, options.size, options.odd_before = widths, extra, nil, nil
  return nn.deconv(x, w, options)
end

---@class ResizedAxis
---@field axis integer
---@field old integer
---@field new integer
---@field times number the scale is times / over, kept apart so that a tie between elements is exact
---@field over integer
---@field from number where the crop starts, as a share of the axis
---@field to number
---The position in the old axis that element `i` of the new one stands for.
---@param i integer
---@param a ResizedAxis
---@param coordinates string
---@return number
local function source_position(i, a, coordinates)
  if coordinates == "asymmetric" then return i * a.over / a.times end
  if coordinates == "tf_half_pixel_for_nn" then return (i + 0.5) * a.over / a.times end
  if coordinates == "tf_crop_and_resize" and a.new == 1 then
    return (a.from + a.to) * (a.old - 1) / 2
  elseif a.new == 1 and (coordinates == "align_corners" or coordinates == "pytorch_half_pixel") then
    return 0
  elseif coordinates == "align_corners" or coordinates == "tf_crop_and_resize" then
    return a.from * (a.old - 1) + i * (a.to - a.from) * (a.old - 1) / (a.new - 1)
  elseif coordinates == "half_pixel_symmetric" then
    return (a.old - 1) / 2 + (i + 0.5 - a.new / 2) * a.over / a.times
  end
  return (i + 0.5) * a.over / a.times - 0.5
end

---The same in f32, step by step as ONNX Runtime has it. That decides which element is nearest: by
---the f32 scale 1/3, element 1 stands for 3 there and in PyTorch, but for 2.9999999 in f64.
---@param i integer
---@param a ResizedAxis
---@param coordinates string
---@return number
local function single_position(i, a, coordinates)
  local scale = single(a.times / a.over)
  if coordinates:find("half_pixel$") and (a.new > 1 or coordinates == "half_pixel") then
    return single(single((i + 0.5) / scale) - 0.5)
  elseif coordinates == "half_pixel_symmetric" then
    local offset = single(a.old / 2 * single(1 - single(a.new / single(scale * a.old))))
    return single(offset + (i + 0.5) / scale - 0.5)
  elseif a.new > 1 and (coordinates == "align_corners" or coordinates == "tf_crop_and_resize") then
    local moved = single(single(i * single(a.to - a.from)) * (a.old - 1))
    return single(single(a.from * (a.old - 1)) + single(moved / (a.new - 1)))
  end
  local rounded = { old = a.old, new = a.new, times = scale, over = 1, from = a.from, to = a.to }
  return single(source_position(i, rounded, coordinates))
end

---Takes the nearest element by `options.rounding`, or with none, blends the two that are nearest.
---@param x nn.Tensor
---@param a ResizedAxis
---@param options table
---@return nn.Tensor
local function resize_axis(x, a, options)
  local rounding, below, above, shares, inside = options.rounding, {}, {}, {}, {}
  if rounding == "simple" then rounding = a.times < a.over and "ceil" or "floor" end
  local tie = 1e-6 -- So near to halfway counts as halfway.
  for i = 1, a.new do
    local position = single_position(i - 1, a, options.coordinates)
    inside[i] = position >= 0 and position <= a.old - 1
    if not rounding then position = source_position(i - 1, a, options.coordinates) end
    position = math.max(math.min(position, a.old - 1), 0)
    below[i], above[i], shares[i] = math.floor(position), math.ceil(position), position % 1
    if rounding == "ceil" or rounding == "round_prefer_ceil" and shares[i] >= 0.5 - tie
      or rounding == "round_prefer_floor" and shares[i] > 0.5 + tie then
      below[i] = above[i]
    end
  end
  local shape = { a.new }
  for i = 2, x:rank() - a.axis do shape[i] = 1 end
  local y = x:gather(nn.constant("i64", { a.new }, below), { axis = a.axis })
  if not rounding then
    local share = nn.constant("f64", shape, shares):cast(x:dtype() == "f64" and "f64" or "f32")
    local high = x:gather(nn.constant("i64", { a.new }, above), { axis = a.axis })
    y = y:cast(share:dtype()) * (1 - share) + high:cast(share:dtype()) * share
  end
  if not options.outside then return y end
  return nn.where(nn.constant("bool", shape, inside), y, nn.cast(options.outside, y:dtype()))
end

---The place among `axes` of the one whose scale they all take, if the aspect ratio is kept.
---@param x nn.Tensor
---@param axes integer[]
---@param sizes integer[]
---@param aspect? "stretch"|"not_larger"|"not_smaller"
---@return integer?
local function leading_axis(x, axes, sizes, aspect)
  if not aspect or aspect == "stretch" then return nil end
  local leader = 1
  for i, size in ipairs(sizes) do
    local smaller = size * x:dim(axes[leader]) < sizes[leader] * x:dim(axes[i])
    if smaller == (aspect == "not_larger") then leader = i end
  end
  return leader
end

---The axes that a resizing changes: none, if its scales are too near to 1 to change any size.
---@param x nn.Tensor
---@param options table
---@return ResizedAxis[]
local function resized_axes(x, options)
  local axes, sizes, roi = options.axes or axes_from(x, 0), unless_empty(options.sizes), options.roi
  local given, changed, is_copy = sizes or options.scales or {}, {}, true
  if #given ~= #axes then error(("%d scales or sizes, for %d axes"):format(#given, #axes)) end
  if sizes and unless_empty(options.scales) then error("there are both scales and sizes") end
  if roi and #roi ~= 2 * #axes then error(("a roi of %d, for %d axes"):format(#roi, #axes)) end
  local leader = sizes and leading_axis(x, axes, sizes, options.aspect)
  for i, axis in ipairs(axes) do
    local old = x:dim(axis)
    local a = { axis = axis % x:rank(), old = old }
    if given[i] < 0 then error(("axis %d has a scale or a size below 0"):format(axis)) end
    if sizes then
      a.times, a.over = sizes[leader or i], x:dim(axes[leader or i])
      a.new = leader and math.floor(old * a.times / a.over + 0.5) or sizes[i]
    else
      a.times, a.over = single(given[i]), 1
      a.new = math.floor(single(old * a.times))
    end
    a.from, a.to = roi and single(roi[i]) or 0, roi and single(roi[#axes + i]) or 1
    local cropped = a.from ~= 0 or a.to ~= 1
    if a.times ~= a.over or cropped then changed[#changed + 1] = a end
    is_copy = is_copy and a.new == old and not cropped
  end
  return is_copy and {} or changed
end

---To `sizes` or by `scales`, along `axes`. It is nn.resize wherever that does the same.
---@param x nn.Tensor
---@param options table
---@return nn.Tensor
local function resize(x, options)
  local changed, size = resized_axes(x, options), { table.unpack(x:shape(), 3) }
  local coordinates, rounding = options.coordinates, options.rounding
  local corners = not rounding and coordinates == "align_corners"
  local usual = rounding == "floor" and coordinates == "asymmetric"
    or not rounding and x:dtype():find("f") and (corners or coordinates:find("half_pixel$"))
  for _, a in ipairs(changed) do
    usual = usual and a.axis >= 2 and a.new > 1
      and (corners or a.new * a.over == a.old * a.times)
      and (not rounding or math.log(a.times / a.over, 2) % 1 == 0) -- where f32 is exact
    size[a.axis - 1] = a.new
  end
  if usual and #changed > 0 then
    local mode = rounding and "nearest" or "linear"
    return x:resize { size = size, mode = mode, align_corners = corners, name = options.name }
  end
  local y = x
  for _, a in ipairs(changed) do y = resize_axis(y, a, options) end
  return y:cast(x:dtype(), { name = options.name })
end

---One direction's weights, with their gates in the order that nn.rnn takes.
---@param direction integer
---@param w nn.Tensor
---@param r nn.Tensor
---@param options table
---@return table<string, nn.Tensor>
local function recurrent_layer(direction, w, r, options)
  local order = ({ lstm = { 0, 2, 3, 1 }, gru = { 1, 0, 2 } })[options.cell] or { 0 }
  local hidden = r:dim(2)
  local function gates(all, first)
    local own, pieces = pick(all, direction, { axis = 0 }), {}
    for i, gate in ipairs(order) do
      pieces[i] = own:slice { start = (first + gate) * hidden, stop = (first + gate + 1) * hidden }
    end
    return nn.concat(pieces)
  end
  local bias = options.bias
  return {
    w = gates(w, 0), r = gates(r, 0),
    bw = bias and gates(bias, 0), br = bias and gates(bias, #order),
  }
end

---nn.rnn with ONNX's weights. `y` is [T, directions, N, H], or `batch_first` [N, T, directions, H].
---@param x nn.Tensor
---@param w nn.Tensor
---@param r nn.Tensor
---@param options table
---@return { y: nn.Tensor, h: nn.Tensor, c: nn.Tensor? }
local function recurrent(x, w, r, options)
  local function swapped(t) return t and options.batch_first and t:transpose { 1, 0, 2 } or t end
  -- To run in reverse is to be the second of two directions.
  local function doubled(t) return t and options.reverse and nn.concat { t, t } or t end
  local function second(t, axis)
    return t and options.reverse and t:slice { axis = axis, start = 1 } or t
  end
  local directions = options.bidirectional and 2 or 1
  if w:dim(0) ~= directions then
    error(("the weights %s need a first size of %d for this direction"):format(w, directions))
  end
  local layers = { recurrent_layer(0, w, r, options) }
  if options.bidirectional then layers[2] = recurrent_layer(1, w, r, options) end
  if options.reverse then layers[2] = layers[1] end
  local result = nn.rnn(swapped(x), layers, {
    cell = options.cell, reset = options.reset, bidirectional = #layers == 2, name = options.name,
    lengths = options.lengths, h0 = doubled(swapped(options.h0)), c0 = doubled(swapped(options.c0)),
  })
  local y = second(result.y:reshape { result.y:dim(0), result.y:dim(1), #layers, r:dim(2) }, 2)
  return {
    y = y:transpose(options.batch_first and { 1, 0, 2, 3 } or { 0, 2, 1, 3 }),
    h = swapped(second(result.h, 0)), c = swapped(second(result.c, 0)),
  }
end
