-- The tensors of the kernel that is being drawn, and what is known of their rounding errors.
--
-- A kernel may round otherwise than the evaluator does, so a fair comparison needs a graph that
-- does not magnify the difference. Four facts about each tensor keep it so:
--   exact   It has the same bits in both. Only such a tensor may meet a discontinuous function.
--   smooth  No kink was applied to a rounded value on the way here, so gradients are continuous.
--   size    Its typical magnitude, which is brought back to 1 before it can grow far.
--   frail   All its elements may cancel at once, which would leave only rounding errors to compare.
local choose = require("choose")

local pool = {}

local LARGEST_SIZE = 8
local facts, tensors, inouts, operands, name_count

-- `theme` gives the usual types, the limit on elements, and whether sizes may be 0.
function pool.reset(theme)
  pool.theme = theme
  facts, tensors, inouts, operands, name_count = {}, {}, {}, {}, 0
end

function pool.name(stem)
  name_count = name_count + 1
  return stem .. name_count
end

function pool.is_float(x)
  return x:dtype():find("f") ~= nil
end

function pool.count(x)
  return choose.count_of(x:shape())
end

function pool.facts(x)
  return facts[x]
end

local function use(x)
  facts[x].is_used = true
  operands[#operands + 1] = x
  return x
end

local function enter(x, known)
  facts[x] = known
  tensors[#tensors + 1] = x
  return x
end

local function random_constant(dtype, shape)
  return nn.constant(dtype, shape, choose.list(choose.count_of(shape), function()
    if dtype:find("f") then
      return 2 * math.random() - 1
    end
    return math.random(0, dtype == "bool" and 1 or 100)
  end))
end

-- A new operand: an input, a weight, an inout or a constant.
function pool.declare(dtype, shape, role)
  role = role or choose.one({ "input", "input", "input", "weight", "inout", "constant" })
  local x, memory
  if role == "constant" and choose.count_of(shape) <= 2000 then
    x = random_constant(dtype, shape)
  else
    role = role == "constant" and "weight" or role
    memory = choose.memory(shape, role == "inout")
    x = nn[role](pool.name(role), dtype, shape, memory)
  end
  inouts[#inouts + 1] = role == "inout" and x or nil
  local may_repeat = memory ~= nil and memory.strides ~= nil
  return use(enter(x, { exact = true, smooth = true, size = 1, frail = may_repeat, sources = {} }))
end

-- A new operand of the kind that a layer learns.
function pool.parameter(dtype, shape)
  return pool.declare(dtype, shape, choose.maybe("weight"))
end

-- Mostly the newest tensor that suits, for chains; otherwise any, for diamonds.
local function find(suits)
  local found = {}
  for _, x in ipairs(tensors) do
    found[#found + 1] = suits(x, facts[x]) and x or nil
  end
  return #found > 0 and (choose.chance(0.7) and found[#found] or choose.one(found)) or nil
end

local function tame(x)
  local size = facts[x].size
  if size <= LARGEST_SIZE or not pool.is_float(x) then
    return x
  end
  local tamed = nn.tanh(x / size)
  facts[tamed] = { smooth = facts[x].smooth, size = 1, frail = true, sources = { x } }
  facts[x].is_used = true
  return tamed
end

local function draw_dtype(types)
  if types == "bool" then
    return "bool"
  elseif types ~= "float" and choose.chance(pool.theme.integer_share) then
    return types == "any" and choose.chance(0.2) and "bool" or pool.theme.integer
  end
  return pool.theme.dtype
end

local function is_of(x, types)
  local kind = pool.is_float(x) and "float" or x:dtype() == "bool" and "bool" or "integer"
  return types == kind or types == "any" or (types == "number" and kind ~= "bool")
end

-- An operand, declared if there is none that suits. `wanted` may hold `types` ("float" by default,
-- "number", "bool" or "any"), `ranks`, `limit`, and the flags `exact`, `smooth`, and `filled`
-- for one that is not empty.
function pool.take(wanted)
  wanted = wanted or {}
  local types, ranks = wanted.types or "float", wanted.ranks or { 0, 8 }
  local limit = math.min(wanted.limit or math.maxinteger, 4 * pool.theme.limit)
  local x = find(function(x, known)
    return is_of(x, types) and x:rank() >= ranks[1] and x:rank() <= ranks[2]
      and pool.count(x) <= limit and (pool.count(x) > 0 or not wanted.filled)
      and (known.exact and known.size <= LARGEST_SIZE or not wanted.exact)
      and (known.smooth or not wanted.smooth)
  end)
  if x then
    return use(tame(x))
  end
  local rank = choose.one({ 0, 1, 1, 2, 2, 2, 3, 3, 4, 4, 4, 4, 4, 5, 6, 8 })
  rank = rank >= ranks[1] and rank <= ranks[2] and rank or math.random(ranks[1], ranks[2])
  local shape = choose.shape(rank, math.min(limit, pool.theme.limit), pool.theme.is_large)
  if pool.theme.has_empties and rank > 0 and not wanted.filled then
    shape[math.random(rank)] = 0
  end
  return pool.declare(draw_dtype(types), shape)
end

local function find_shaped(dtype, shape, is_exact)
  return find(function(x, known)
    return x:dtype() == dtype and table.concat(x:shape(), " ") == table.concat(shape, " ")
      and (known.exact and known.size <= LARGEST_SIZE or not is_exact)
  end)
end

-- An operand of just this type and shape.
function pool.shaped(dtype, shape, is_exact)
  local x = choose.chance(0.6) and find_shaped(dtype, shape, is_exact)
  operands.are_related = operands.are_related or (x and not facts[x].exact)
  return x and use(tame(x)) or pool.declare(dtype, shape)
end

-- A Lua number or an nn.scalar that can meet `x`.
function pool.scalar(x)
  if choose.chance(0.5) or x:dtype():find("8") then
    return pool.is_float(x) and choose.one({ 0, 1, -1, 2, 0.5, -0.75 }) or math.random(0, 100)
  end
  local dtype = pool.is_float(x) and (x:dtype() == "f64" and "f64" or "f32")
  return nn.scalar(pool.name("scalar"), dtype or choose.one({ "i32", x:dtype() }))
end

-- An operand that broadcasts to `x`.
function pool.partner(x, is_exact)
  if x:dtype() ~= "bool" and choose.chance(0.2) then
    return pool.scalar(x)
  end
  local shape = choose.chance(0.6) and x:shape() or choose.narrower(x:shape())
  return pool.shaped(x:dtype(), shape, is_exact)
end

-- Integers from `low` to `high`, which are fixed or else only known in the call.
function pool.integers(shape, low, high)
  local dtype = choose.one({ "i64", "i32" })
  if choose.chance(0.3) then
    return nn.constant(dtype, shape, choose.list(choose.count_of(shape), function()
      return math.random(low, high)
    end))
  end
  local spread = 2 ^ math.ceil(math.log(high + 1, 2)) -- A power of two scales exactly.
  local whole = nn.cast(nn.input(pool.name("indices"), "f32", shape) * spread, dtype)
  return nn.minimum(nn.maximum(low < 0 and whole or nn.maximum(whole, -whole), low), high)
end

-- Runs a recipe, which returns a tensor or a list of them, and perhaps facts of its own:
--   keeps    The results are exact if the operands are.
--   kinks    The function has a kink.
--   rough    Its gradient is not continuous, even at exact operands.
--   growth   How much larger the results are than the operands.
--   frail    As above.
function pool.apply(recipe)
  operands = {}
  local results, nature = recipe()
  nature = nature or {}
  local exact, smooth, size = true, not nature.rough, 1
  local frail = nature.frail or operands.are_related
  for _, x in ipairs(operands) do
    local known = facts[x]
    exact, smooth = exact and known.exact, smooth and known.smooth
    size, frail = math.max(size, known.size), frail or known.frail or pool.count(x) == 0
  end
  for _, y in ipairs(type(results) == "table" and results or { results }) do
    local is_float = pool.is_float(y)
    enter(y, {
      exact = exact and nature.keeps or not is_float,
      smooth = smooth and (exact or not nature.kinks),
      size = is_float and size * math.max(nature.growth or 1, 1) or 1,
      frail = frail or pool.count(y) < 32,
      sources = operands,
    })
  end
end

-- `x` in a form whose magnitude is that of the terms it came from, even if they cancelled.
local function comparable(x)
  local known = facts[x]
  return known.frail and not known.exact and nn.abs(x + known.size) + known.size or x
end

-- Takes an inout out of those that `pool.finish` updates, for a recipe to update it.
function pool.claim_inout(dtype, shape)
  pool.declare(dtype, shape, "inout")
  return table.remove(inouts)
end

local function update(inout)
  local value = find_shaped(inout:dtype(), inout:shape())
  if value ~= inout or choose.chance(0.2) then
    nn.update(inout, comparable(value))
  elseif choose.chance(0.7) then
    nn.update(inout, nn.flip(inout))
  end
end

-- Writes every tensor that nothing used, and some that something did.
function pool.finish()
  for _, inout in ipairs(inouts) do
    update(inout)
  end
  for position, x in ipairs(tensors) do
    if not facts[x].is_used or position == #tensors or choose.chance(0.1) then
      nn.output(pool.name("output"), comparable(x), choose.memory(x:shape(), true))
    end
  end
end

return pool
