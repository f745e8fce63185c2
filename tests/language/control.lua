-- nn.scan and nn.cond.
local cases = require("cases")
local written = require("written")

local check, f32, i64 = written.check, written.f32, written.i64

local function running_product(start, x)
  return nn.scan({ start }, { x }, function(states, items)
    local product = states[1] * items[1]
    return { product }, { product }
  end)
end

cases.add(function()
  local start, x = f32(2):reshape {}, f32(3, 4, 5)
  local scanned = running_product(start, x)
  check("a scan gives each output", scanned.outputs[1], { 6, 24, 120 })
  check("and its last state", scanned.states[1], { 120 })
  local gradients = nn.gradients(scanned.outputs[1], { start, x })
  check("it has a gradient in its first state", gradients[1], { 75 })
  check("and in its sequences", gradients[2], { 50, 36, 24 })
  local steady = nn.scan({}, { x }, function() return {}, { start * start } end).outputs[1]
  check("and in what is the same each time", nn.gradients(steady, { start })[1], { 12 })

  local picked = nn.scan({}, { i64(2, 0, -1) }, function(_, items)
    return {}, { x:gather(items[1]) }
  end).outputs[1]
  check("each iteration has its own index", picked, { 5, 3, 5 })
  check("in the gradient too", nn.gradients(picked, { x })[1], { 1, 0, 2 })

  local mixed = nn.scan({ nn.constant("i64", {}, { 0 }), start }, { x }, function(states, items)
    return { states[1] + 2, states[2] + items[1] }
  end)
  assert(mixed.states[1]:values()[1] == 6 and not mixed.states[2]:is_constant())
  check("a counter is known, beside a state that is not", mixed.states[2], { 14 })

  local function element_or_zero(index)
    return nn.cond(nn.lt(index, 3), function() return x:gather(index) end,
      function() return nn.fill("f32", { 1 }, 0) end)
  end
  check("cond takes one branch", element_or_zero(i64(1)), { 4 })
  check("or the other, and ignores the first one's index", element_or_zero(i64(9)), { 0 })
  check("only the taken one has a gradient",
    nn.gradients({ element_or_zero(i64(1)), element_or_zero(i64(9)) }, { x })[1], { 0, 1, 0 })
end)

cases.define_kernels()
