-- Recipes for products, reductions, normalization, recurrent layers and gradients. See `pool.apply`
-- for what a recipe returns.
local choose = require("choose")
local pool = require("pool")

local recipes = {}

-- A size for the other side of a product with `x` that keeps both it and the result small enough.
local function columns_for(x)
  local depth = math.max(x:dim(-1), 1)
  local rows = math.max(pool.count(x) // depth, 1)
  return choose.size(2 * pool.theme.limit // math.max(rows, depth // 8))
end

local function summable(x)
  return x:dtype():find("8") and x:cast("i32") or x
end

function recipes.matmul()
  local a = summable(pool.take({ types = "number", ranks = { 1, 5 } }))
  local batch = choose.chance(0.5) and choose.narrower({ table.unpack(a:shape(), 1, a:rank() - 2) })
  local shape = batch or {}
  shape[#shape + 1] = a:dim(-1)
  shape[#shape + 1] = (batch or choose.chance(0.8)) and columns_for(a) or nil
  return nn.matmul(a, pool.shaped(a:dtype(), shape)), { growth = math.sqrt(a:dim(-1)) }
end

-- tests/quantized draws convolutions of bytes, and the worst cases.
function recipes.byte_matmul()
  local a = pool.take({ types = "number", ranks = { 1, 4 }, exact = true })
  a = (pool.is_float(a) and 64 * a or a):cast(choose.one({ "u8", "i8" }))
  local b = pool.parameter(choose.one({ "u8", "i8" }), { a:dim(-1), columns_for(a) })
  return nn.matmul(a, b, { a_zero_point = choose.maybe(77), b_zero_point = choose.maybe(3) })
end

function recipes.linear()
  local x = pool.take({ ranks = { 1, 4 } })
  local w = pool.parameter(x:dtype(), { columns_for(x), x:dim(-1) })
  local bias = choose.chance(0.6) and pool.parameter(x:dtype(), { w:dim(0) }) or nil
  return nn.linear(x, w, { bias = bias }), { growth = math.sqrt(x:dim(-1)) }
end

-- Each axis of `a` is summed, kept, or shared with the other operand, which has an axis of its own.
function recipes.einsum()
  local a = summable(pool.take({ types = "number", ranks = { 1, 5 }, filled = true }))
  local left, right, result, shape, terms = "", "z", "z", { choose.size(4) }, 1
  for axis = 0, a:rank() - 1 do
    left = left .. string.char(("a"):byte() + axis)
  end
  for _, axis in ipairs(choose.order(a:rank())) do
    local letter = left:sub(axis + 1, axis + 1)
    if choose.chance(0.6) then
      right, shape[#shape + 1] = right .. letter, a:dim(axis)
    end
    if choose.chance(0.5) then
      result = choose.one({ result .. letter, letter .. result })
    else
      terms = terms * a:dim(axis)
    end
  end
  local equation = ("%s,%s->%s"):format(left, right, result)
  return nn.einsum(equation, { a, pool.shaped(a:dtype(), shape) }),
    { growth = math.sqrt(terms), frail = true }
end

-- A running average, which neither magnifies errors nor lets them pile up.
function recipes.scan()
  local x = pool.take({ ranks = { 1, 4 }, filled = true, limit = 4000 })
  local start = pool.shaped(x:dtype(), { table.unpack(x:shape(), 2) })
  local scanned = nn.scan({ start }, { x }, function(states, items)
    local level = 0.5 * states[1] + items[1]
    return { level }, { level }
  end)
  return choose.one({ scanned.outputs[1], scanned.states[1] }), { frail = true }
end

function recipes.cond()
  local x = pool.take({})
  local other, flag = pool.shaped(x:dtype(), x:shape()), pool.shaped("bool", {}, true)
  return nn.cond(flag, function() return x end, function() return -other end), { keeps = true }
end

function recipes.dft()
  local x = pool.take({ ranks = { 1, 5 }, filled = true, limit = 4000 })
  local axis = math.random(x:rank()) - 1
  local length = x:dim(axis) + choose.one({ 0, 0, 3 })
  local options = { axis = axis, length = length, onesided = choose.chance(0.5) }
  local spectrum = nn.dft(x, options)
  options.inverse, options.complex = true, true
  return { spectrum, nn.dft(spectrum, options) }, { growth = math.sqrt(length), frail = true }
end

function recipes.stft()
  local x = pool.take({ ranks = { 1, 4 }, filled = true, limit = 4000 })
  local length = math.random(x:dim(-1))
  return nn.stft(x, {
    length = length,
    stride = math.random(length // 4 + 1, length + 1),
    window = choose.chance(0.5) and pool.parameter(x:dtype(), { length }) or nil,
    onesided = choose.chance(0.5),
  }), { growth = math.sqrt(length), frail = true }
end

function recipes.cumsum()
  local x = summable(pool.take({ types = "number", ranks = { 1, 8 } }))
  local axis = math.random(x:rank()) - 1
  local options = { axis = axis, exclusive = choose.chance(0.3), reverse = choose.chance(0.3) }
  return nn.cumsum(x, options), { growth = math.sqrt(x:dim(axis)), frail = true }
end

function recipes.top_k()
  local x = pool.take({ types = "number", ranks = { 1, 8 }, exact = true })
  local axis = math.random(x:rank()) - 1
  local k = math.min(choose.size(x:dim(axis)), x:dim(axis))
  local top = nn.top_k(x, k, { axis = axis, smallest = choose.chance(0.5) })
  return { top.indices, top.values }, { keeps = true }
end

local function draw_reduction(wanted)
  wanted.ranks = { 1, 8 }
  local x = pool.take(wanted)
  local axes, count = choose.axes(x)
  return x, { axes = axes, keep_dims = choose.chance(0.5) }, count
end

function recipes.sum()
  local x, options, count = draw_reduction({ types = "number" })
  return nn.sum(summable(x), options), { growth = math.sqrt(count) }
end

function recipes.mean()
  local x, options = draw_reduction({ filled = true })
  return nn.mean(x, options), { frail = true }
end

local function extreme_of(x)
  return choose.one({ "min", "max", pool.is_float(x) and "amax" or nil })
end

function recipes.extreme()
  local x, options = draw_reduction({ types = "number", filled = true })
  return nn.reduce(x, extreme_of(x), options), { keeps = true, kinks = true }
end

function recipes.norm()
  local x, options, count = draw_reduction({})
  local op = choose.one({ "norm1", "norm2" })
  -- The second derivative of norm2 has a pole at the origin.
  return nn.reduce(op == "norm2" and nn.sigmoid(x) + 0.25 or x, op, options),
    { growth = op == "norm1" and count or math.sqrt(count), kinks = op == "norm1" }
end

-- Each factor adds a rounding error, so there are few, and they are near 1 or else 0.
function recipes.product()
  local x, options, count = draw_reduction({ limit = 200 })
  local factors = 1 + nn.tanh(x) / math.max(count, 2)
  factors = choose.chance(0.5) and factors or nn.where(pool.shaped("bool", x:shape()), factors, 0)
  return nn.reduce(factors, choose.one({ "prod", "prod_nonzero" }), options), { growth = 2 }
end

function recipes.reduce_index()
  local x, options = draw_reduction({ types = "number", exact = true, filled = true })
  return nn.reduce_index(x, extreme_of(x), options)
end

for _, name in ipairs({ "softmax", "log_softmax" }) do
  recipes[name] = function()
    local x = pool.take({ ranks = { 1, 8 } })
    local axes = choose.maybe((choose.axes(x)))
    if name == "softmax" and choose.chance(0.2) then
      return nn.softmax(nn.atan(x), { axes = axes, algorithm = "fast" })
    end
    return nn[name](x, { axes = axes }), { growth = 2 }
  end
  recipes[name .. "_backward"] = function()
    local x, options = draw_reduction({})
    options.keep_dims = nil
    local y, dy = nn[name](x, options), pool.shaped(x:dtype(), x:shape())
    return nn[name .. "_backward"](y, dy, options), { growth = 2, frail = true }
  end
end

function recipes.cross_entropy()
  local x = pool.take({ ranks = { 2, 2 }, filled = true })
  return nn.cross_entropy(x, pool.integers({ x:dim(0) }, 0, x:dim(1) - 1)),
    { growth = 2, frail = true }
end

-- A variance may be near 0, where a small epsilon would magnify the operand's errors.
local EPSILON = 0.25

function recipes.layer_norm()
  local x = pool.take({ ranks = { 1, 8 } })
  return nn.layer_norm(x, {
    axes = choose.maybe((choose.axes(x))),
    epsilon = EPSILON,
    scale = choose.chance(0.5) and pool.partner(x) or nil,
    bias = choose.chance(0.5) and pool.partner(x) or nil,
  }), { growth = 2, frail = true }
end

function recipes.rms_norm()
  local x = pool.take({ ranks = { 1, 8 } })
  local scale = choose.chance(0.5) and pool.partner(x) or nil
  local options = { axes = choose.maybe((choose.axes(x))), epsilon = EPSILON, scale = scale }
  return nn.rms_norm(x, options), { growth = 2 }
end

function recipes.attention()
  local q = pool.take({ ranks = { 2, 4 }, limit = 4000 })
  local shape, scores = q:shape(), q:shape()
  local keys = choose.size(40)
  shape[#shape - 1], scores[#scores] = keys, keys
  if #shape > 2 and q:dim(-3) % 2 == 0 and choose.chance(0.5) then
    shape[#shape - 2] = q:dim(-3) // 2
  end
  local k = pool.shaped(q:dtype(), { table.unpack(shape) })
  shape[#shape] = choose.size(20)
  local v, mask_type = pool.shaped(q:dtype(), shape), choose.one({ "bool", q:dtype() })
  return nn.attention(q, k, v, {
    causal = choose.chance(0.5),
    mask = choose.chance(0.5) and pool.shaped(mask_type, choose.narrower(scores), true) or nil,
    count = choose.chance(0.4) and pool.integers({}, 0, keys + 1) or nil,
  }), { growth = 2, frail = true }
end

function recipes.rotary()
  local x = pool.take({ ranks = { 1, 6 } })
  local rows = { table.unpack(x:shape(), 1, x:rank() - 1) }
  local positions = pool.integers(choose.narrower(rows), 0, 9)
  local options = { width = 2 * math.random(0, x:dim(-1) // 2), interleaved = choose.chance(0.5) }
  return nn.rotary(x, positions, options), { growth = 2, frail = true }
end

-- Returns the options, a source of parameters and the count of values behind each statistic.
local function draw_batch(x)
  local is_spatial = choose.chance(0.8)
  local shape = is_spatial and { x:dim(1) } or { table.unpack(x:shape(), 2) }
  local function parameter()
    return pool.parameter(x:dtype() == "f64" and "f64" or "f32", shape)
  end
  return { epsilon = EPSILON, mode = not is_spatial and "per_activation" or nil }, parameter,
    pool.count(x) // math.max(choose.count_of(shape), 1)
end

function recipes.batch_norm()
  local x = pool.take({ ranks = { 2, 5 } })
  local options, parameter = draw_batch(x)
  return nn.batch_norm(x, parameter(), parameter(), parameter(), parameter() ^ 2, options),
    { growth = 2 }
end

function recipes.batch_norm_training()
  local x = pool.take({ ranks = { 2, 5 }, filled = true })
  local options, parameter, count = draw_batch(x)
  if count > 1 and choose.chance(0.6) then
    options.running_mean, options.running_var = parameter(), parameter()
    options.factor = choose.maybe(pool.scalar(x))
  end
  local results = nn.batch_norm_training(x, parameter(), parameter(), options)
  return { results.mean, results.inv_std, results.y, results.running_mean, results.running_var },
    { growth = 2, frail = true }
end

function recipes.batch_norm_backward()
  local x = pool.take({ ranks = { 2, 5 }, filled = true })
  local options, parameter, count = draw_batch(x)
  local scale = parameter()
  if choose.chance(0.5) then
    local saved = nn.batch_norm_training(x, scale, scale, options)
    options.mean, options.inv_std = saved.mean, saved.inv_std
  end
  local results = nn.batch_norm_backward(x, pool.declare(x:dtype(), x:shape()), scale, options)
  return { results.dscale, results.dbias, results.dx }, { growth = math.sqrt(count), frail = true }
end

function recipes.dropout()
  local x, state = pool.take(), pool.claim_inout("i64", { 2 })
  local options = { p = choose.maybe(choose.one({ 0, 0.1, 0.7, 1 })) }
  local results = nn.dropout(x, state, options)
  nn.update(state, results.state)
  return { results.y, choose.maybe(results.mask) }, { growth = 2 }
end

function recipes.dropout_backward()
  local dy = pool.take()
  return nn.dropout_backward(dy, pool.shaped("bool", dy:shape()), { p = 0.25 }), { growth = 2 }
end

-- The weights are scaled so that each step shrinks the errors of the steps before it.
local function draw_rnn_layers(x, gates, hidden, directions)
  local function weight(...)
    return pool.parameter(x:dtype(), { gates * hidden, ... }) / (2 * math.sqrt(... or 1))
  end
  return choose.list(directions * choose.one({ 1, 1, 2 }), function(i)
    local features = i <= directions and x:dim(2) or directions * hidden
    local skips_input = i <= directions and features == hidden and choose.chance(0.5)
    return {
      w = not skips_input and weight(features) or nil,
      r = weight(hidden),
      bw = choose.chance(0.7) and weight() or nil,
      br = choose.chance(0.7) and weight() or nil,
    }
  end)
end

function recipes.rnn()
  local x = pool.take({ ranks = { 3, 3 }, filled = true, limit = 4000 })
  x = nn.slice(x, { stop = math.random(pool.theme.has_empties and 0 or 1, 6) })
  local cell, directions = choose.one({ "relu", "tanh", "gru", "lstm" }), choose.one({ 1, 1, 2 })
  local hidden = x:dim(2) < 40 and choose.maybe(x:dim(2)) or choose.size(33)
  local layers = draw_rnn_layers(x, ({ gru = 3, lstm = 4 })[cell] or 1, hidden, directions)
  local function start()
    return choose.chance(0.5) and pool.declare(x:dtype(), { #layers, x:dim(1), hidden }) or nil
  end
  local options = { cell = cell, bidirectional = directions == 2, h0 = start() }
  options.c0 = cell == "lstm" and start() or nil
  options.reset = cell == "gru" and choose.one({ "after", "before" }) or nil
  options.clip, options.coupled = choose.maybe(8), cell == "lstm" and choose.chance(0.3) or nil
  if cell == "lstm" and choose.chance(0.5) then
    layers[1].p = pool.parameter(x:dtype(), { 3 * hidden }) / 4
    layers[1].activations = { "sigmoid", "atan", { "scaled_tanh", beta = 0.5 } }
  end
  options.lengths = choose.chance(0.4) and pool.integers({ x:dim(1) }, 0, x:dim(0)) or nil
  if choose.chance(0.3) then
    options.dropout, options.state = 0.25, pool.declare("i64", { 2 }, "input")
  end
  local results = nn.rnn(x, layers, options)
  return { results.h, results.y, results.c }, { growth = 2, rough = cell == "relu", frail = true }
end

-- Some of the float tensors that `y` was computed from, and the most elements on the way.
local function draw_sources(y)
  local found, seen, most = { y }, { [y] = true }, 1
  for _, x in ipairs(found) do
    most = math.max(most, pool.count(x))
    for _, source in ipairs(pool.facts(x).sources) do
      found[#found + 1] = not seen[source] and pool.is_float(source) and source or nil
      seen[source] = true
    end
  end
  local sources = { found[#found] }
  for i = 2, #found - 1 do
    sources[#sources + 1] = choose.chance(0.4) and found[i] or nil
  end
  return sources, most
end

function recipes.gradients()
  local y = pool.take({ smooth = true })
  local sources, most = draw_sources(y)
  local dx = choose.chance(0.8) and pool.declare(y:dtype(), y:shape()) or nil
  local fewest = most
  for _, x in ipairs(sources) do
    fewest = math.min(fewest, math.max(pool.count(x), 1))
  end
  return nn.gradients(y, sources, { dx = dx }), { growth = math.sqrt(most / fewest), frail = true }
end

function recipes.apply_gradient_descent()
  local x = pool.take({ ranks = { 1, 4 }, smooth = true })
  local w = pool.claim_inout(x:dtype(), { columns_for(x), x:dim(-1) })
  local y = nn.tanh(nn.linear(x, w) / math.sqrt(x:dim(-1) + 1))
  local gradients = nn.gradients(nn.sum(y) / (pool.count(y) + 1), { x, w })
  nn.apply_gradient_descent(w, 2 ^ -10, gradients[2])
  return { y, gradients[1] }, { frail = true }
end

return recipes
