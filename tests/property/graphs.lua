-- Draws kernels from the recipes.
local choose = require("choose")
local pool = require("pool")

local graphs = {}

local KERNELS_PER_SEED = 8

-- A family is drawn first and then one of its recipes, so that the many activations do not crowd
-- out the rest.
local families, by_name, in_turn = {}, {}, {}
for _, module in ipairs({ "pointwise", "movement", "windows", "layers" }) do
  local family = {}
  for name, recipe in pairs(require(module)) do
    family[#family + 1] = name
    by_name[name] = recipe
    table.insert(in_turn, math.random(#in_turn + 1), name)
  end
  families[#families + 1] = family
end
families[#families + 1] = { "add", "add", "mul", "relu", "conv", "linear", "batch_norm", "sum" }

local function draw_theme(number)
  local is_large = choose.chance(0.15)
  return {
    dtype = choose.chance(0.55) and "f32" or choose.one(choose.FLOATS),
    integer = choose.INTEGERS[number % #choose.INTEGERS + 1],
    integer_share = choose.one({ 0.1, 0.1, 0.8 }),
    limit = is_large and math.random(40000, 90000) or choose.one({ 40, 400, 2000, 6000 }),
    is_large = is_large,
    has_empties = not is_large and choose.chance(0.08),
  }
end

-- Each kernel also takes the next two recipes in turn, so that few seeds reach them all.
local function draw_steps(number)
  local favourite = choose.one(families)
  local steps = choose.list(choose.one({ 0, 1, 2, 2, 3, 3, 4, 9 }), function()
    return choose.one(choose.chance(0.5) and favourite or choose.one(families))
  end)
  for turn = 2 * number, 2 * number + 1 do
    table.insert(steps, math.random(#steps + 1), in_turn[turn % #in_turn + 1])
  end
  for _ = 1, choose.one({ 0, 0, 0, 0, 0, 1, 1, 2 }) do
    steps[#steps + 1] = "gradients"
  end
  return steps
end

-- A kernel depends on its number alone, so `--kernel` draws the same one by itself.
function graphs.define(seed)
  for number = seed * KERNELS_PER_SEED, (seed + 1) * KERNELS_PER_SEED - 1 do
    nn.kernel("graph_" .. number, function()
      math.randomseed(number)
      pool.reset(draw_theme(number))
      for _, name in ipairs(draw_steps(number)) do
        pool.apply(by_name[name])
      end
      pool.finish()
    end)
  end
end

return graphs
