-- A stack of recurrent layers over x, which is [steps, batch, inputs]. It starts from the state h0
-- (and c0, in an LSTM) and gives the last one as h (and c), so a long sequence can go in pieces.
-- The weights have PyTorch's names and shapes.
--
--   nncc build specs/recurrent.lua -D cell=gru -D layers=2 -D bidirectional=true
--
-- Parameters: cell (lstm, gru, tanh or relu), steps, batch, inputs, hidden, layers, bidirectional,
-- dtype.
local cell = nn.param("cell", "lstm")
local steps = nn.param("steps", 50)
local batch = nn.param("batch", 1)
local inputs = nn.param("inputs", 128)
local hidden = nn.param("hidden", 128)
local depth = nn.param("layers", 1)
local bidirectional = nn.param("bidirectional", false)
local dtype = nn.param("dtype", "f32")

local gates = ({ lstm = 4, gru = 3, tanh = 1, relu = 1 })[cell]
if not gates then
  error(("cell=%s is not lstm, gru, tanh or relu"):format(cell))
end
local directions = bidirectional and { "", "_reverse" } or { "" }

local function declare_layer(suffix, width)
  return {
    w = nn.weight("weight_ih" .. suffix, dtype, { gates * hidden, width }),
    r = nn.weight("weight_hh" .. suffix, dtype, { gates * hidden, hidden }),
    bw = nn.weight("bias_ih" .. suffix, dtype, { gates * hidden }),
    br = nn.weight("bias_hh" .. suffix, dtype, { gates * hidden }),
  }
end

nn.kernel("recurrent", function()
  local state_shape = { depth * #directions, batch, hidden }
  local x = nn.input("x", dtype, { steps, batch, inputs })
  local h0 = nn.input("h0", dtype, state_shape)
  local c0 = cell == "lstm" and nn.input("c0", dtype, state_shape) or nil
  local layers = {}
  for level = 0, depth - 1 do
    local width = level == 0 and inputs or #directions * hidden
    for _, direction in ipairs(directions) do
      layers[#layers + 1] = declare_layer("_l" .. level .. direction, width)
    end
  end
  local result = nn.rnn(x, layers, { cell = cell, bidirectional = bidirectional, h0 = h0, c0 = c0 })
  nn.output("y", result.y)
  nn.output("h", result.h)
  if c0 then
    nn.output("c", result.c)
  end
end)
