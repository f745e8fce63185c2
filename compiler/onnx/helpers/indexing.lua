-- Operators that take or give the indices of elements.

---The mean of each element of x and the values that land on it: by nn.scatter_elements if there is
---an `axis`, and otherwise by nn.scatter_nd. Each term is divided first, so that no sum overflows.
---@param x nn.Tensor
---@param indices nn.Tensor
---@param values nn.Tensor
---@param options? { axis: integer?, name: string? }
---@return nn.Tensor
local function scatter_mean(x, indices, values, options)
  local axis, name, dtype = options and options.axis, options and options.name, x:dtype()
  local function total(start, terms)
    local scatter = axis and nn.scatter_elements or nn.scatter_nd
    return scatter(start, indices, terms, { axis = axis, reduce = "sum" })
  end
  local counts = total(nn.fill("i64", x:shape(), 1), 1)
  local own = (axis and nn.gather_elements or nn.gather_nd)(counts, indices, { axis = axis })
  local wide = dtype == "f64" and "f64" or dtype:find("f") and "f32" or "i64"
  x, values = x:cast(wide), values:cast(wide)
  local mean = wide ~= "i64" and total(x / counts:cast(wide), values / own:cast(wide))
    or total(x // counts, values // own) + total(x % counts, values % own) // counts
  return mean:cast(dtype, { name = name })
end

---`cache` with `update` written along `axis`, from a position in `starts` for each batch entry.
---@param cache nn.Tensor
---@param update nn.Tensor
---@param options { axis: integer, starts: nn.Tensor?, circular: boolean?, name: string? }
---@return nn.Tensor
local function update_cache(cache, update, options)
  local shape, at = cache:shape(), place(options.axis, cache:rank())
  local batch, length, count = shape[1], shape[at], update:dim(options.axis)
  if at == 1 then error("a cache's sequence cannot lie along its batch axis") end
  local positions = nn.iota("i64", count)
  if options.starts then positions = options.starts:reshape { batch, 1, 1 } + positions end
  -- A negative position is out of range here, and must not count from the end.
  positions = options.circular and positions % length
    or nn.where(nn.lt(positions, 0), length, positions)
  if batch == 1 or not options.starts then
    positions = positions:reshape { count }
    return cache:scatter(positions, update, { axis = at - 1, name = options.name })
  end
  local heads, rest = product(shape, 2, at - 1), product(shape, at + 1)
  positions = positions:broadcast { batch, heads, count }:reshape { batch, heads, count, 1 }
  return cache:reshape { batch, heads, length, rest }:scatter_nd(positions,
    update:reshape { batch, heads, count, rest }, { batch_rank = 2, name = options.name }
  ):reshape(shape)
end

---`values` has what is off and what is on. An index that is out of range turns nothing on.
---@param indices nn.Tensor
---@param depth number
---@param values nn.Tensor
---@param options { axis: integer, name: string? }
---@return nn.Tensor
local function one_hot(indices, depth, values, options)
  indices, depth = unsqueeze(indices:cast("i64"), { options.axis }), math.floor(depth)
  local shape = { depth }
  for i = 2, indices:rank() + 1 - place(options.axis, indices:rank()) do shape[i] = 1 end
  indices = nn.where(nn.lt(indices, 0), indices + depth, indices)
  local off, on = table.unpack(values:split { sizes = { 1, 1 } })
  local is_on = nn.eq(indices, nn.iota("i64", depth):reshape(shape))
  return nn.where(is_on, on, off, { name = options.name })
end

---A matrix with ones on its diagonal `k`.
---@param dtype string
---@param shape integer[]
---@param k integer
---@param options? { name: string? }
---@return nn.Tensor
local function eye(dtype, shape, k, options)
  if #shape ~= 2 then error(("a matrix is needed, not a tensor of rank %d"):format(#shape)) end
  local diagonal = nn.iota("i64", shape[2]) - nn.iota("i64", shape[1]):reshape { shape[1], 1 }
  return nn.eq(diagonal, k):cast(dtype, options)
end
