-- RNN, GRU and LSTM.

---One direction's weights, with their gates in the order that nn.rnn takes.
---@param direction integer
---@param w nn.Tensor
---@param r nn.Tensor
---@param options table
---@return nn.RnnLayer
local function recurrent_layer(direction, w, r, options)
  local order = ({ lstm = { 0, 2, 3, 1 }, gru = { 1, 0, 2 } })[options.cell] or { 0 }
  local hidden = r:dim(2)
  local function gates(all, first, wanted)
    local own, pieces = pick(all, direction, { axis = 0 }), {}
    for i, gate in ipairs(wanted or order) do
      pieces[i] = own:slice { start = (first + gate) * hidden, stop = (first + gate + 1) * hidden }
    end
    return nn.concat(pieces)
  end
  local bias = options.bias
  return {
    w = gates(w, 0), r = gates(r, 0),
    bw = bias and gates(bias, 0), br = bias and gates(bias, #order),
    p = options.peepholes and gates(options.peepholes, 0, { 0, 2, 1 }),
    activations = options.activations and options.activations[direction + 1],
  }
end

---nn.rnn with ONNX's weights. `y` is [T, directions, N, H], or `batch_first` [N, T, directions, H].
---@param x nn.Tensor
---@param w nn.Tensor
---@param r nn.Tensor
---@param options table
---@return { y: nn.Tensor, h: nn.Tensor, c: nn.Tensor? }
local function recurrent(x, w, r, options)
  local function swapped(t) return t and options.batch_first and t:transpose { 1, 0, 2 } or t end
  -- To run in reverse is to be the second of two directions.
  local function doubled(t) return t and options.reverse and nn.concat { t, t } or t end
  local function second(t, axis)
    return t and options.reverse and t:slice { axis = axis, start = 1 } or t
  end
  local directions = options.bidirectional and 2 or 1
  if w:dim(0) ~= directions then
    error(("the weights %s need a first size of %d for this direction"):format(w, directions))
  end
  local layers = { recurrent_layer(0, w, r, options) }
  if options.bidirectional then layers[2] = recurrent_layer(1, w, r, options) end
  if options.reverse then layers[2] = layers[1] end
  local result = nn.rnn(swapped(x), layers, {
    cell = options.cell, reset = options.reset, coupled = options.coupled, clip = options.clip,
    bidirectional = #layers == 2, name = options.name,
    lengths = options.lengths, h0 = doubled(swapped(options.h0)), c0 = doubled(swapped(options.c0)),
  })
  local y = second(result.y:reshape { result.y:dim(0), result.y:dim(1), #layers, r:dim(2) }, 2)
  return {
    y = y:transpose(options.batch_first and { 1, 0, 2, 3 } or { 0, 2, 1, 3 }),
    h = swapped(second(result.h, 0)), c = swapped(second(result.c, 0)),
  }
end
