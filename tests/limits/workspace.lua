-- Kernels whose workspace must not follow the length of a loop, or the height of a table.
local steps, rows = nn.param("steps", 67), nn.param("rows", 40)
local batch, width = 1024, 8

local function sequence() return nn.input("x", "f32", { steps, batch, width }) end
local function matrix(name, height) return nn.weight(name, "f32", { height or width, width }) end
local function layer(name, gates)
  return { w = matrix(name .. "w", gates * width), r = matrix(name .. "r", gates * width),
    bw = nn.weight(name .. "b", "f32", { gates * width }) }
end

nn.kernel("lstm", function()
  local result = nn.rnn(sequence(), { layer("", 4) }, { cell = "lstm" })
  nn.output("y", result.y:slice { start = -1 })
  nn.output("c", result.c)
end)

nn.kernel("both_ways", function()
  local embedded = nn.gather(matrix("table", 9), nn.input("ids", "i32", { 1, batch }))
  local x = nn.input("x", "f32", { batch, steps, width }):transpose { 1, 0, 2 }
  nn.output("h", nn.rnn(x, { layer("f", 3), layer("b", 3) }, {
    cell = "gru", bidirectional = true, h0 = nn.concat { embedded, embedded },
  }).h)
end)

nn.kernel("plain", function()
  nn.output("h", nn.rnn(sequence(), { layer("", 1) }, { cell = "tanh" }).h)
end)

-- States that swap, stay and lag, and a first value that is read again after it is overwritten.
nn.kernel("scan", function()
  local start = nn.input("start", "f32", { batch, width }):tanh()
  local items = sequence():linear(matrix("w")):sin()
  local result = nn.scan({ start, start * 2, start, start }, { items }, function(states, item)
    local mixed = (states[1]:linear(matrix("r")) + item[1] * start + states[4]):tanh()
    return { states[2], mixed * states[3], states[3], item[1] }, { mixed:exp() }
  end)
  for index, state in ipairs(result.states) do nn.output("state" .. index, state + start) end
end)

local function table_of(name, dtype) return nn.inout(name, dtype or "f32", { rows, 64 }) end
local function look_up(w, name, count) return nn.gather(w, nn.input(name, "i32", { count })) end

nn.kernel("embedding", function()
  local w = table_of("w", "f16")
  local loss = (look_up(w, "ids", 20) * nn.input("y", "f16", { 20, 64 })):tanh()
  nn.apply_gradient_descent(w, nn.scalar("rate", "f32"):cast("f16"), nn.gradients(loss, { w })[1])
end)

-- Each table's gradient is the other's rows, and one table is read twice.
nn.kernel("factors", function()
  local users, items = table_of("users"), table_of("items")
  local score = look_up(users, "user", 6) * (look_up(items, "good", 6) - look_up(items, "bad", 6))
  local gradients = nn.gradients(score, { users, items })
  nn.update(users, 0.5 * gradients[1]:clip { min = -1, max = 1 } + users)
  nn.apply_gradient_descent(items, 0.1, gradients[2] / nn.scalar("count", "f32"))
end)

if nn.param("bounded", 0) == 1 then return end

-- These need all of a history or a table, and must still be right.
nn.kernel("every_step", function()
  local lengths = nn.input("lengths", "i32", { batch }) * 8
  local layers = { layer("1", 4), layer("2", 4) }
  nn.output("y", nn.rnn(sequence(), layers, { cell = "lstm", lengths = lengths }).y)
end)

nn.kernel("backward", function()
  local weights = layer("", 4)
  local loss = nn.rnn(sequence(), { weights }, { cell = "lstm" }).h:mean()
  nn.output("dr", nn.gradients(loss, { weights.r })[1])
end)

nn.kernel("decay", function()
  local w, v = table_of("w"), table_of("v")
  local gradients = nn.gradients(look_up(w, "ids", 6) * look_up(v, "others", 6), { w, v })
  nn.apply_gradient_descent(w, 0.1, gradients[1] + 0.5 * w)
  nn.apply_gradient_descent(v, 0.1, gradients[2] + 1)
end)
