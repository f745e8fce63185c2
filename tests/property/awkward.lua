-- Graphs that strain the planner in ways that random draws seldom do.
local count = 0

local function declare(role, shape, dtype)
  count = count + 1
  return nn[role](role .. count, dtype or "f32", shape)
end

local function input(shape, dtype) return declare("input", shape, dtype) end
local function weight(shape, dtype) return declare("weight", shape, dtype) end
local function inout(shape, dtype) return declare("inout", shape, dtype) end

local function gradients(y, ...)
  return table.unpack(nn.gradients(nn.sin(y), { ... }))
end

-- Each returns its outputs.
local bodies = {}

function bodies.gradient_of_views_at_rank_8()
  local x = input({ 2, 3, 2, 3, 2, 3, 2, 3 })
  local y = nn.pad(x, { pad = { 1, 1, 1, 1, 1, 1, 1, 1 } })
  for axis = 0, 7 do
    y = y:slice({ axis = axis, start = 1, step = 2 })
  end
  return gradients(y, x)
end

function bodies.second_gradient_of_dilated_pooling()
  local x = input({ 2, 3, 9, 9, 9 })
  return gradients(gradients(x:max_pool({ window = 3, stride = 2, dilation = 2, pad = 1 }), x), x)
end

function bodies.inouts_swapped()
  local a, b = inout({ 70 }, "f16"), inout({ 70 }, "f16")
  nn.update(a, b)
  nn.update(b, a)
  return a
end

function bodies.inout_shifted_later()
  local line = inout({ 5, 70 })
  nn.update(line, nn.concat({ input({ 5, 9 }), line:slice({ axis = 1, stop = -9 }) }, { axis = 1 }))
end

function bodies.inouts_read_by_their_own_sums()
  local a, b = inout({ 1, 16, 9, 9 }), inout({ 50, 70 })
  nn.update(a, a + a:conv(weight({ 16, 16, 1, 1 })))
  nn.update(b, b:softmax())
end

function bodies.inout_as_its_own_indices()
  local a = inout({ 9 }, "i32")
  nn.update(a, a:scatter(a:slice({ stop = 4 }), a:slice({ start = 5 })))
end

function bodies.inout_scattered_twice()
  local a, indices = inout({ 9, 5 }), input({ 3 }, "i32")
  local first = a:scatter(indices, a:gather(indices) * 2)
  nn.update(a, first:scatter(input({ 2 }, "i32"), a:slice({ stop = 2 })))
  return first
end

function bodies.one_value_in_many_places()
  local x = input({ 7, 9 }):exp()
  local twice = nn.concat({ x, x })
  return x, x, twice, twice, nn.concat({ twice, twice }, { axis = 1 }), twice:reshape({ -1 })
end

function bodies.weights_alone()
  local w, indices = weight({ 4, 4 }), weight({ 2 }, "i32")
  local y = nn.rnn(weight({ 3, 2, 4 }), { { r = w } }, { cell = "tanh" }).y
  return w, w:gather(indices), w:scatter(indices, 1), y, gradients(y, w)
end

function bodies.constants_too_large_to_fold()
  local x = nn.iota("f32", 100000) / 100000
  return x:reshape({ 100, -1 }):softmax(), x:reshape({ -1, 100 }):matmul(nn.fill("f32", { 100 }, 1))
end

function bodies.more_lookups_than_a_step_holds()
  local y = input({ 9, 9 })
  for turn = 1, 12 do
    y = y:gather(input({ 9 }, "i32"), { axis = turn % 2 })
  end
  return y
end

function bodies.more_guards_than_a_step_holds()
  local x = input({ 80, 3 })
  local total = x
  for delay = 1, 70 do
    total = total + x:pad({ pad = { { delay, 0 }, 0 } }):slice({ stop = 80 })
  end
  return total
end

function bodies.sums_spread_along_the_other_axis()
  local x = input({ 20, 20 }):exp()
  local rows, product = x:sum({ axes = 1 }), x:matmul(x)
  return x / rows, x:sum({ axes = 0 }) + rows, product + product:transpose({ 1, 0 })
end

function bodies.long_reductions()
  local x = input({ 1500, 700 })
  return x:softmax({ axes = 0 }), x:reduce_index("max")
end

function bodies.windows_of_padding_alone()
  local x, w = input({ 1, 3, 2, 2 }), input({ 4, 3, 1, 1 })
  return x:conv(w, { pad = 5, stride = 7 }), input({ 1, 3, 0, 2 }):conv(w, { pad = 2 })
end

-- The pieces of these sums do not divide them, and what follows a group is another group.
function bodies.long_sums_in_uneven_pieces()
  local filters = 2 * 8194
  local options = { shape = { 1, 8, 3 }, groups = 2 }
  return nn.conv_backward_data(input({ 1, filters, 3 }), input({ filters, 4, 1 }), options),
    input({ 1, filters, 3 }):conv(weight({ 4, filters // 2, 1 }), { groups = 2 }),
    nn.conv_backward_filter(input({ 1, 2, 53, 467 }), input({ 1, 3, 53, 467 }),
      { shape = { 3, 2, 1, 1 } })
end

for name, body in pairs(bodies) do
  nn.kernel(name, function()
    for position, y in ipairs({ body() }) do
      nn.output("y" .. position, y)
    end
  end)
end

-- The call needs the last step of `pack` early, which must still follow the step that it reads.
nn.kernel("order_of_pack", function()
  local x, dy = nn.input("x", "f32", { 97, 641 }), nn.weight("dy", "f32", { 97, 641 })
  local clipped = x:clip { min = -0.5, max = 0.75 }
  local flipped = (clipped - clipped):flip { axes = 0 }
  nn.output("a", flipped + flipped)
  nn.output("y", nn.gradients(flipped + flipped, { x }, { dx = dy })[1] + 1)
end)
