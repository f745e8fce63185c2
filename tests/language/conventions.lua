-- The conventions of options and layouts, which a comparison with the evaluator cannot show.
local cases = require("cases")
local written = require("written")

local check, near = written.check, written.near
local f32, i64, i32 = written.f32, written.i64, written.i32

local function row(...)
  return nn.reshape(f32(...), { 1, 1, -1 })
end

cases.add(function()
  local x, w = row(1, 2, 3, 4), row(1, 10)
  check("conv is a cross-correlation", nn.conv(x, w), { 21, 32, 43 })
  check("flip makes it a convolution", nn.conv(x, w, { flip = true }), { 12, 23, 34 })
  check("the odd element of same goes after", nn.conv(x, w, { pad = "same" }), { 21, 32, 43, 4 })
  check("a dilation of 2 skips one", nn.conv(x, w, { dilation = 2 }), { 31, 42 })
  check("groups split the channels",
    nn.conv(x:reshape({ 1, 4, 1 }), f32(1, 10, 100, 1000):reshape({ 2, 2, 1 }), { groups = 2 }),
    { 21, 4300 })
  check("deconv spreads, and output_pad adds after",
    nn.deconv(row(1, 2), w, { stride = 3, output_pad = 1 }), { 1, 10, 0, 2, 20, 0 })
  check("deconv weights are input first",
    nn.deconv(f32(1, 10):reshape({ 1, 2, 1 }), x:reshape({ 2, 2, 1 })), { 31, 42 })
  check("im2col has the channel slowest",
    nn.im2col(f32(1, 2, 3, 4, 5, 6):reshape({ 1, 2, 3 }), { window = 2 }),
    { 1, 2, 2, 3, 4, 5, 5, 6 })
  check("ceil keeps a partial window", nn.max_pool(x, { window = 3, ceil = true }), { 3, 4 })
  check("but not one that starts in the padding after",
    nn.max_pool(row(1, 2, 3), { window = 2, pad = 1, ceil = true }), { 1, 3 })
  check("avg_pool divides by the real elements", nn.avg_pool(x, { window = 2, pad = 1 }),
    { 1, 2.5, 4 })
  check("count_pad adds the declared padding alone", nn.avg_pool(x,
    { window = 4, stride = 3, pad = { { 1, 0 } }, ceil = true, count_pad = true }), { 1.5, 3.5 })
end)

cases.add(function()
  local x = f32(1, 2, 3)
  for mode, expected in pairs({
    constant = { 0, 0, 1, 2, 3, 0, 0, 0, 0 },
    edge = { 1, 1, 1, 2, 3, 3, 3, 3, 3 },
    reflect = { 3, 2, 1, 2, 3, 2, 1, 2, 3 },
    wrap = { 2, 3, 1, 2, 3, 1, 2, 3, 1 },
  }) do
    check(mode .. " padding", nn.pad(x, { pad = { { 2, 4 } }, mode = mode }), expected)
  end
  check("a slice clamps its bounds", nn.slice(x, { start = -9, stop = 9, step = 2 }), { 1, 3 })
  check("a slice runs backward", nn.slice(x, { stop = 0, step = -1 }), { 3, 2 })
  check("negative indices count from the end", nn.gather(x, i64(-1, -3, 1)), { 3, 1, 2 })
  check("nearest resizing rounds down", nn.resize(row(1, 2, 3), { size = 5 }), { 1, 1, 2, 2, 3 })
  -- 41 times the f32 2 / 82 is just short of 1.
  check("nearest resizing takes the element that PyTorch does",
    nn.resize(row(1, 2), { size = 82 }):slice({ axis = 2, start = 40, stop = 43 }), { 1, 1, 2 })
  check("linear resizing samples centres", nn.resize(row(0, 4), { size = 4, mode = "linear" }),
    { 0, 1, 3, 4 })
  near("or aligns the corners",
    nn.resize(row(0, 3), { size = 4, mode = "linear", align_corners = true }), { 0, 1, 2, 3 })
  check("prod_nonzero skips zeros", nn.reduce(f32(2, 0, -3), "prod_nonzero"), { -6 })
  check("upper_bound overrides alpha", nn.relu(f32(-1, 9), { alpha = 0.5, upper_bound = 6 }),
    { 0, 6 })

  local norm = nn.batch_norm_training(f32(1, 5):reshape({ 2, 1 }), f32(3), f32(1),
    { epsilon = 0, running_mean = f32(1), running_var = f32(4), factor = 0.25 })
  near("y has the biased variance", norm.y, { -2, 4 })
  near("the running one is unbiased",
    nn.concat({ norm.mean, norm.inv_std, norm.running_mean, norm.running_var }), { 3, 0.5, 1.5, 5 })
end)

cases.add(function()
  local one = f32(1):reshape({ 1, 1 })
  local both = nn.rnn(f32(1, 10, 2, 20, 3, written.NAN):reshape({ 3, 2, 1 }),
    { { r = one }, { r = one } }, { cell = "relu", bidirectional = true, lengths = i32(3, 2) })
  check("both directions stop at a sequence's length", both.y,
    { 1, 6, 10, 30, 3, 5, 30, 20, 6, 3, 0, 0 })
  check("and so do their states", both.h, { 6, 30, 6, 30 })

  local function sigmoid(v) return 1 / (1 + math.exp(-v)) end
  local function tanh(v) return 2 * sigmoid(2 * v) - 1 end
  local lstm = nn.rnn(row(0), { { r = f32(1, 2, 0.5, -1):reshape({ 4, 1 }) } },
    { cell = "lstm", h0 = row(1), c0 = row(3) })
  local c = sigmoid(2) * 3 + sigmoid(1) * tanh(0.5)
  near("LSTM gates are i, f, g, o", nn.concat({ lstm.c, lstm.h }), { c, sigmoid(-1) * tanh(c) })
  local gru = nn.rnn(row(0), { { r = f32(1, -1, 0.5):reshape({ 3, 1 }), br = f32(0, 0, 0.25) } },
    { cell = "gru", h0 = row(1) })
  near("GRU gates are r, z, n", gru.h,
    { (1 - sigmoid(-1)) * tanh(sigmoid(1) * 0.75) + sigmoid(-1) })
  gru = nn.rnn(row(0), { { r = f32(1, -1, 0.5):reshape({ 3, 1 }), br = f32(0, 0, 0.25) } },
    { cell = "gru", reset = "before", h0 = row(1) })
  near("a reset before the product leaves its bias alone", gru.h,
    { (1 - sigmoid(-1)) * tanh(sigmoid(1) * 0.5 + 0.25) + sigmoid(-1) })
end)

cases.add(function()
  local sizes = (nn.iota("i64", 4):reshape({ 2, 2 }):transpose({ 1, 0 }) + (1 << 60)):values()
  near("values are whole and row-major", f32(sizes[2] - (1 << 60), #sizes), { 2, 4 })
  near("values of f16 are numbers", f32(nn.cast(0.25, "f16"):values()[1]), { 0.25 })
  assert(nn.lt(nn.iota("i32", 2), 1):values()[2] == false, "values of bools are booleans")
end)

-- An element is kept from p = word / 2^32 down, which shows the word exactly.
cases.add(function()
  local x = f32(1, 1, 1, 1, 1)
  for position, word in ipairs({ 0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8 }) do
    local function kept(threshold)
      local mask = nn.dropout(x, i64(0, 0), { p = threshold / 2 ^ 32 }).mask
      return nn.slice(mask, { start = position - 1, stop = position })
    end
    check(("word %d of Philox4x32-10 for a zero key and counter"):format(position - 1),
      nn.concat({ kept(word), kept(word + 1) }), { 1, 0 })
  end
  local dropped = nn.dropout(x, i64(0, -1))
  check("the offset moves by a block for every four, and wraps", dropped.state, { 0, 1 })
  check("the fifth element takes the next block", nn.slice(dropped.y, { start = 4 }), { 0 })
  check("a second dropout goes on from the first", nn.dropout(x, dropped.state).state, { 0, 3 })
  check("what is kept is scaled", nn.slice(nn.dropout(x, i64(0, 0)).y, { stop = 4 }),
    { 0, 2, 2, 2 })
  check("p = 1 keeps nothing", nn.dropout(x, i64(0, 0), { p = 1 }).y, { 0, 0, 0, 0, 0 })
end)

cases.add(function()
  local framed, expected = nn.constant("f32", { 2 }, { -1, -2 }), { -1, -2 }
  for ring = 1, 15 do
    framed = nn.pad(framed, { pad = { 1 }, value = ring })
    table.insert(expected, 1, ring)
    table.insert(expected, ring)
  end
  check("a constant may be padded many times over", framed * f32(1), expected)
end)

cases.define_kernels()
