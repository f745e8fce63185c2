-- Operators that move elements without changing them.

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
    if type(count) ~= "number" then
      count = math.max(-((start - limit) // delta), 0)
    elseif (limit > start) ~= (delta > 0) then
      count = 0
    elseif math.abs(limit % delta) > math.abs(start % delta) then
      count = count + 1
    end
    return nn.cast(nn.iota("i64", count) * delta + start, dtype, options)
  end
  -- As in ONNX's shape inference, the distance is in the tensor's type and the quotient in f64.
  local distance = limit - start
  if dtype ~= "f64" and type(distance) == "number" then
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
