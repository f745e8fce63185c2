-- Layers that own their tensors, and optimizers. This is a module, not a spec.
--
-- A network is written once, as a function of a model, and called in a kernel for each mode. The
-- kernels meet by their tensors' names. Names, shapes, initial values and update rules are
-- PyTorch's. See docs/training.md.
local training = {}

---`given` over `defaults`, which names every option that there is.
---@param owner string
---@param given? table
---@param defaults table
---@return table
local function with_defaults(owner, given, defaults)
  for name, value in pairs(given or {}) do
    if defaults[name] == nil then
      error(("%s has no option '%s'"):format(owner, name), 3)
    end
    defaults[name] = value
  end
  return defaults
end

---@param owner string
---@param name string of the argument
---@param value any
---@param kind "string"|"table"|"function"
local function expect(owner, name, value, kind)
  if type(value) ~= kind then
    error(("%s: %s must be a %s, not %s"):format(owner, name, kind, tostring(value)), 3)
  end
end

---@param shape integer[]
---@return integer
local function count_of(shape)
  local count = 1
  for _, size in ipairs(shape) do
    count = count * size
  end
  return count
end

---Makes a tensor's first value. It is called only in the mode "initialize".
---@alias Initializer fun(dtype: string, shape: integer[]): nn.Tensor

---@param value number
---@return Initializer
function training.filled(value)
  return function(dtype, shape)
    return nn.fill(dtype, shape, value)
  end
end

---Uniform between -bound and bound. `math.randomseed` chooses the draw.
---@param bound number
---@return Initializer
function training.uniform(bound)
  return function(dtype, shape)
    local values = {}
    for index = 1, count_of(shape) do
      values[index] = bound * (2 * math.random() - 1)
    end
    return nn.constant(dtype, shape, values)
  end
end

---@alias Mode
---| "initialize" # each tensor is an `nn.output` that holds its first value
---| "train" # each is an `nn.inout`
---| "update" # the same, for the second half of a step that is split
---| "infer" # each is an `nn.weight`

---@class Parameter
---@field name string
---@field value nn.Tensor

---@class Model
---@field mode Mode
---@field dtype string
---@field parameters Parameter[] the trainable tensors, in order of declaration
---@field statistics { state: nn.Tensor, value?: nn.Tensor }[] those of `update_statistic`
local Model = {}
Model.__index = Model

---A model belongs to the kernel in whose body it is made.
---@param mode Mode
---@param dtype? "f32"|"f64" by default "f32"
---@return Model
function training.model(mode, dtype)
  if mode ~= "initialize" and mode ~= "train" and mode ~= "update" and mode ~= "infer" then
    error(("the mode '%s' is not initialize, train, update or infer"):format(mode), 2)
  end
  local model = { mode = mode, dtype = dtype or "f32", parameters = {}, statistics = {} }
  return setmetatable(model, Model)
end

---Declares a tensor that lasts from step to step, but is not trained.
---@param name string
---@param dtype string
---@param shape integer[]
---@param initializer Initializer
---@return nn.Tensor
function Model:state(name, dtype, shape, initializer)
  if self.mode ~= "initialize" then
    return (self.mode == "infer" and nn.weight or nn.inout)(name, dtype, shape)
  end
  local value = initializer(dtype, shape)
  nn.output(name, value)
  return value
end

---Declares a tensor that `minimize` trains.
---@param name string
---@param shape integer[]
---@param initializer Initializer
---@return nn.Tensor
function Model:parameter(name, shape, initializer)
  local value = self:state(name, self.dtype, shape, initializer)
  table.insert(self.parameters, { name = name, value = value })
  return value
end

---Gives a state a new value that depends on the batch, so that a split step must average it over
---the ranks. Call it in every mode.
---@param state nn.Tensor
---@param value? nn.Tensor used only in the mode "train"
function Model:update_statistic(state, value)
  table.insert(self.statistics, { state = state, value = value })
  if self.mode == "train" then
    nn.update(state, value --[[@as nn.Tensor]])
  end
end

---@param model Model
---@param name string
---@param shape integer[] of the weight, outputs first
---@param has_bias boolean
---@return nn.Tensor weight
---@return nn.Tensor? bias
local function weight_and_bias(model, name, shape, has_bias)
  local initializer = training.uniform(math.sqrt(shape[1] / count_of(shape)))
  local weight = model:parameter(name .. ".weight", shape, initializer)
  return weight, has_bias and model:parameter(name .. ".bias", { shape[1] }, initializer) or nil
end

---@param name string
---@param x nn.Tensor
---@param outputs integer
---@param options? { bias?: boolean }
---@return nn.Tensor
function Model:linear(name, x, outputs, options)
  expect("linear", "name", name, "string")
  local chosen = with_defaults("linear", options, { bias = true })
  local weight, bias = weight_and_bias(self, name, { outputs, x:dim(-1) }, chosen.bias)
  return nn.linear(x, weight, { bias = bias, name = name })
end

---@param name string
---@param x nn.Tensor
---@param filters integer
---@param window integer[] a size for each space axis
---@param options? table those of `nn.conv`, except that `bias` is a boolean
---@return nn.Tensor
function Model:conv(name, x, filters, window, options)
  expect("conv", "name", name, "string")
  expect("conv", "window", window, "table")
  local chosen = { name = name }
  for option, value in pairs(options or {}) do
    chosen[option] = value
  end
  local shape = { filters, x:dim(1) // (chosen.groups or 1), table.unpack(window) }
  local weight, bias = weight_and_bias(self, name, shape, chosen.bias ~= false)
  chosen.bias = bias
  return nn.conv(x, weight, chosen)
end

---Normalizes each channel by the batch's statistics in training, and else by the running ones.
---@param name string
---@param x nn.Tensor
---@param options? { epsilon?: number, factor?: number }
---@return nn.Tensor
function Model:batch_norm(name, x, options)
  expect("batch_norm", "name", name, "string")
  local chosen = with_defaults("batch_norm", options, { epsilon = 1e-5, factor = 0.1 })
  local shape, zeros, ones = { x:dim(1) }, training.filled(0), training.filled(1)
  local scale = self:parameter(name .. ".weight", shape, ones)
  local bias = self:parameter(name .. ".bias", shape, zeros)
  local mean = self:state(name .. ".running_mean", self.dtype, shape, zeros)
  local variance = self:state(name .. ".running_var", self.dtype, shape, ones)
  local result = {}
  if self.mode == "train" then
    chosen.name, chosen.running_mean, chosen.running_var = name, mean, variance
    result = nn.batch_norm_training(x, scale, bias, chosen)
  else
    local settings = { epsilon = chosen.epsilon, name = name }
    result.y = nn.batch_norm(x, scale, bias, mean, variance, settings)
  end
  self:update_statistic(mean, result.running_mean)
  self:update_statistic(variance, result.running_var)
  return result.y
end

---Drops the share `p` of the elements in training, and none otherwise.
---@param name string
---@param x nn.Tensor
---@param p number
---@return nn.Tensor
function Model:dropout(name, x, p)
  expect("dropout", "name", name, "string")
  if self.mode == "infer" or self.mode == "update" then
    return x
  end
  -- Each layer draws a seed of its own, or their masks would be alike.
  local state = self:state(name .. ".state", "i64", { 2 }, function(dtype, shape)
    return nn.constant(dtype, shape, { math.random(0, math.maxinteger), 0 })
  end)
  if self.mode == "initialize" then
    return x
  end
  local result = nn.dropout(x, state, { p = p, name = name })
  nn.update(state, result.state)
  return result.y
end

---Updates one parameter. What it carries between steps is an `nn.inout` that starts as zeros.
---@alias Optimizer fun(parameter: Parameter, gradient: nn.Tensor)

---@param model Model
---@param owner string
---@param mode Mode
local function expect_mode(model, owner, mode)
  if model.mode ~= mode then
    error(("%s needs a model in the mode '%s', not '%s'"):format(owner, mode, model.mode), 3)
  end
end

---@param model Model
---@return nn.Tensor[]
local function parameter_values(model)
  local values = {}
  for index, parameter in ipairs(model.parameters) do
    values[index] = parameter.value
  end
  return values
end

---Takes one step down the gradient of the sum of `loss`, in every parameter declared so far.
---@param loss nn.Tensor
---@param optimizer Optimizer
function Model:minimize(loss, optimizer)
  expect_mode(self, "minimize", "train")
  expect("minimize", "optimizer", optimizer, "function")
  for index, gradient in ipairs(nn.gradients(loss, parameter_values(self))) do
    optimizer(self.parameters[index], gradient)
  end
end

---The first half of `minimize`. It declares one output, a vector of the gradients and then the new
---statistics, so that one sum over the ranks serves them all.
---@param loss nn.Tensor
---@param options? { name?: string } of the vector, by default "gradients"
function Model:output_gradients(loss, options)
  expect_mode(self, "output_gradients", "train")
  local chosen = with_defaults("output_gradients", options, { name = "gradients" })
  local parts = nn.gradients(loss, parameter_values(self))
  for _, statistic in ipairs(self.statistics) do
    table.insert(parts, statistic.value)
  end
  for index, part in ipairs(parts) do
    parts[index] = part:cast(self.dtype):reshape { count_of(part:shape()) }
  end
  nn.output(chosen.name, nn.concat(parts, { axis = 0 }))
end

---The second half of `minimize`. It declares one input, the sum of the first half's vectors from
---`ranks` processes, and steps by their mean. The same layers must have been called on this model.
---@param optimizer Optimizer
---@param options? { ranks?: number|nn.Tensor, name?: string } `ranks` may be an `nn.scalar`
function Model:apply_gradients(optimizer, options)
  expect_mode(self, "apply_gradients", "update")
  expect("apply_gradients", "optimizer", optimizer, "function")
  local chosen = with_defaults("apply_gradients", options, { ranks = 1, name = "gradients" })
  local tensors, starts = parameter_values(self), { 0 }
  if #tensors == 0 then
    error("apply_gradients: the model has no parameters; call its layers first", 2)
  end
  for _, statistic in ipairs(self.statistics) do
    table.insert(tensors, statistic.state)
  end
  for index, tensor in ipairs(tensors) do
    starts[index + 1] = starts[index] + count_of(tensor:shape())
  end
  local sums = nn.input(chosen.name, self.dtype, { starts[#starts] })
  for index, tensor in ipairs(tensors) do
    local sum = sums:slice { axis = 0, start = starts[index], stop = starts[index + 1] }
    local mean = sum:reshape(tensor:shape()) / chosen.ranks
    if self.parameters[index] then
      optimizer(self.parameters[index], mean)
    else
      nn.update(tensor, mean:cast(tensor:dtype()))
    end
  end
end

---Carries `decay * average + addend` between steps, and returns it.
---@param parameter Parameter
---@param suffix string
---@param decay number
---@param addend nn.Tensor
---@return nn.Tensor
local function accumulate(parameter, suffix, decay, addend)
  local average = nn.inout(parameter.name .. suffix, addend:dtype(), addend:shape())
  local updated = decay * average + addend
  nn.update(average, updated)
  return updated
end

---Stochastic gradient descent. With momentum it carries NAME.velocity.
---@param options? { rate?: number|nn.Tensor, momentum?: number } `rate` may be an `nn.scalar`
---@return Optimizer
function training.sgd(options)
  local chosen = with_defaults("sgd", options, { rate = 1e-3, momentum = 0 })
  return function(parameter, gradient)
    if chosen.momentum ~= 0 then
      gradient = accumulate(parameter, ".velocity", chosen.momentum, gradient)
    end
    nn.apply_gradient_descent(parameter.value, chosen.rate, gradient)
  end
end

---@class AdamOptions
---@field rate? number|nn.Tensor a number or an `nn.scalar`
---@field beta1? number
---@field beta2? number
---@field epsilon? number

---Adam. It carries NAME.first_moment, NAME.second_moment and the count NAME.steps.
---@param options? AdamOptions
---@return Optimizer
function training.adam(options)
  local defaults = { rate = 1e-3, beta1 = 0.9, beta2 = 0.999, epsilon = 1e-8 }
  local chosen = with_defaults("adam", options, defaults)
  return function(parameter, gradient)
    local steps = nn.inout(parameter.name .. ".steps", "i64", {})
    nn.update(steps, steps + 1)
    local function unbiased_average(suffix, beta, sample)
      -- In f64, because 1 - beta ^ steps cancels in the first steps.
      local correction = 1 / (1 - beta ^ (steps + 1):cast("f64"))
      local average = accumulate(parameter, suffix, beta, (1 - beta) * sample)
      return average * correction:cast(sample:dtype())
    end
    local first = unbiased_average(".first_moment", chosen.beta1, gradient)
    local second = unbiased_average(".second_moment", chosen.beta2, gradient * gradient)
    local direction = first / (second:sqrt() + chosen.epsilon)
    nn.apply_gradient_descent(parameter.value, chosen.rate, direction)
  end
end

return training
