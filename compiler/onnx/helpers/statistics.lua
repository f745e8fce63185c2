-- Reductions and normalization.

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

---1 at the first maximum over `axes`, which are in order, and 0 elsewhere.
---@param x nn.Tensor
---@param options { axes: integer|integer[], name: string? }
---@return nn.Tensor
local function hardmax(x, options)
  local axes, shape = type(options.axes) == "table" and options.axes or { options.axes }, {}
  for i = 1, x:rank() do shape[i] = 1 end
  for _, axis in ipairs(axes) do shape[place(axis, x:rank())] = x:dim(axis) end
  if product(shape) == 0 then return x end
  local first = x:reduce_index("max", { axes = axes, keep_dims = true })
  local positions = nn.iota("i64", product(shape)):reshape(shape)
  return nn.eq(positions, first):cast(x:dtype(), { name = options.name })
end

---x over its norm, or zeros where that is 0.
---@param x nn.Tensor
---@param norm "norm1"|"norm2"
---@param options { axes: integer, name: string? }
---@return nn.Tensor
local function normalize(x, norm, options)
  local size = x:reduce(norm, { axes = options.axes, keep_dims = true })
  return nn.div(x, nn.where(nn.eq(size, 0), 1, size), { name = options.name })
end

---To a mean of 0 and a variance of 1. Unlike a layer norm, it adds `epsilon` after the root.
---@param x nn.Tensor
---@param options { axes: integer[]?, epsilon: number, name: string? }
---@return nn.Tensor
local function standardize(x, options)
  local both = moments(x, options.axes or axes_from(x, 0), 0)
  return nn.div(x - both.mean, both.var:sqrt() + options.epsilon, { name = options.name })
end
