-- A causal network from mono audio to mono audio: dilated convolutions, then a GRU. All that it
-- remembers is in `nn.inout`s, so a signal may come in blocks. Build it with a range for their
-- size, such as -D samples=1..1024.

local channels, window, dilations = 16, 3, { 1, 2, 4, 8 }

-- Untrained weights keep the example self-contained. Trained ones would come from `nn.load`.
local function weight(shape, inputs)
  local values = {}
  for index = 1, shape[1] * (shape[2] or 1) * (shape[3] or 1) do
    values[index] = (2 * math.random() - 1) * math.sqrt(3 / inputs)
  end
  return nn.constant("f32", shape, values)
end

local expand, project = weight({ channels, 1, 1 }, 1), weight({ 1, channels }, channels)
local filters = {}
for layer in ipairs(dilations) do
  filters[layer] = weight({ channels, channels, window }, channels * window)
end
local gru = {
  w = weight({ 3 * channels, channels }, channels),
  r = weight({ 3 * channels, channels }, channels),
}

-- Where a whole signal would be padded with zeros, a block has the samples that came before it.
local function causal_conv(x, filter, dilation)
  local reach = (window - 1) * dilation
  local history = nn.inout("history" .. dilation, "f32", { 1, channels, reach }, { layout = "nwc" })
  local joined = nn.concat({ history, x }, { axis = 2 })
  nn.update(history, joined:slice { axis = 2, start = -reach })
  return joined:conv(filter, { dilation = dilation })
end

nn.kernel("effect", function()
  local x = nn.input("input", "f32", { "samples" }):reshape { 1, 1, -1 }:conv(expand)
  for layer, dilation in ipairs(dilations) do
    x = x + causal_conv(x, filters[layer], dilation):tanh()
  end
  local hidden = nn.inout("hidden", "f32", { 1, 1, channels })
  local recurrent = nn.rnn(x:transpose { 2, 0, 1 }, { gru }, { cell = "gru", h0 = hidden })
  nn.update(hidden, recurrent.h)
  nn.output("output", recurrent.y:linear(project):tanh():reshape { -1 })
end)
