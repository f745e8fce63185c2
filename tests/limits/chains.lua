-- A chain of `length` operators, of one `kind`.
local kind, length = nn.param("kind"), nn.param("length")

local function weight(index, shape)
  return nn.weight("w" .. index, "f32", shape)
end

-- Each makes the next link from the last one, a [1, 4, 4, 4], and from its own number.
local links = {}

function links.pointwise(x, index)
  return index % 2 == 0 and x:tanh() or x * (1 + 1 / index)
end

function links.convolutions(x, index)
  return index % 2 == 0 and x:relu() or x:conv(weight(index, { 4, 4, 3, 3 }), { pad = 1 })
end

function links.views(x, index)
  if index % 3 == 0 then return x:flip { axes = 2 } end
  if index % 3 == 1 then return x:transpose { 0, 2, 3, 1 } end
  return x:reshape { 1, 2, 8, 4 }:reshape { 1, 4, 4, 4 }
end

function links.shapes(x, index)
  if index % 2 == 0 then return x:sum { axes = 3, keep_dims = true } end
  return x * weight(index, { index })
end

function links.named(x, index)
  return x:softmax { name = "layer" .. index, is_inference_output = true }
end

function links.recurrent(x, index)
  if index % 10 > 1 then return x:tanh() end
  local layer = { r = weight(index, { 4, 4 }) }
  return nn.rnn(x:reshape { 4, 4, 4 }, { layer }, { cell = "tanh" }).y:reshape { 1, 4, 4, 4 }
end

nn.kernel("chain", function()
  local input = nn.input("x", "f32", { 1, 4, 4, 4 })
  local x = input
  for index = 1, length do
    x = links[kind](x, index)
  end
  nn.output("y", nn.param("gradient", false) and nn.gradients(x, { input })[1] or x)
end)
