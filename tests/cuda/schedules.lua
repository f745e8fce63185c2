-- Copies of a small kernel of each kind. No size is a multiple of a tile, a patch or a team.
local dtype, copies = nn.param("dtype", "f32"), nn.param("copies", 1)
local NHWC = { layout = "channels_last" }

local function input(name, shape, memory)
  return nn.input(name, dtype, shape, memory)
end

local kinds = {}

function kinds.map()
  nn.output("y", nn.relu(input("x", { 9, 136 }) + input("b", { 136 })))
end

function kinds.transpose()
  nn.output("y", nn.transpose(input("x", { 70, 19 }), { 1, 0 }))
end

function kinds.rows()
  nn.output("y", nn.layer_norm(input("x", { 3, 2200 })))
end

function kinds.columns()
  nn.output("y", nn.sum(input("x", { 70, 24 }), { axes = 0 }))
end

-- With more slices than rows, so that some indices are met again.
function kinds.scatter()
  local rows, index = input("rows", { 8, 12 }), nn.input("index", "i32", { 21 })
  local dy = input("dy", { 21, 12 })
  nn.output("dx", nn.gradients(nn.gather(rows, index), { rows }, { dx = dy })[1])
end

function kinds.product()
  nn.output("y", nn.matmul(input("x", { 35, 72 }), nn.weight("w", dtype, { 72, 40 })))
end

function kinds.depthwise()
  local x, w = input("x", { 1, 8, 9, 11 }, NHWC), nn.weight("w", dtype, { 8, 1, 3, 2 })
  nn.output("y", nn.relu(nn.conv(x, w, { groups = 8, stride = { 1, 2 }, dilation = { 2, 1 },
    pad = { { 2, 2 }, { 0, 0 } } })), NHWC)
end

function kinds.filter_gradient()
  local x, w = input("x", { 2, 3, 8, 16 }), input("w", { 3, 1, 2, 3 })
  local y = nn.conv(x, w, { groups = 3, stride = { 1, 2 }, pad = { { 1, 0 }, { 1, 1 } } })
  nn.output("dw", nn.gradients(y, { w }, { dx = input("dy", y:shape()) })[1])
end

for _, kind in ipairs { "map", "transpose", "rows", "columns", "scatter", "product",
  "depthwise", "filter_gradient" } do
  for copy = 1, copies do
    nn.kernel(kind .. copy, kinds[kind])
  end
end
