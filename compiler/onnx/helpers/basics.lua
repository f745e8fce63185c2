-- Arithmetic on sizes and axes, and the reshaping that helpers of every family use.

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

---`a == b`. Lua's own is false for a ranged size and a number, even where the range includes that.
---@param a integer
---@param b integer
---@return boolean
local function equals(a, b)
  return a <= b and b <= a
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
    if not dropped[i] and (axes or not equals(size, 1)) then shape[#shape + 1] = size end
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

---The slice at one position, without its axis.
---@param x nn.Tensor
---@param index integer
---@param options { axis: integer, name: string? }
---@return nn.Tensor
local function pick(x, index, options)
  local axis, size = options.axis, x:dim(options.axis)
  if index < -size or index >= size then
    error(("index %s is out of range for axis %d of %s"):format(index, axis, x))
  end
  if index < 0 then index = index + size end
  local slice = x:slice { axis = axis, start = index, stop = index + 1 }
  return squeeze(slice, { axis }, { name = options.name })
end
