-- Outliers must not reach outputs whose windows do not hold them. `verify` judges an output by its
-- own root mean square, so each kernel also gives the outputs that the outliers cannot affect.
local outliers = { 3, 10, 20, 44, 300, -9999, 1e9, 3e30, math.huge, 0 / 0 }

local function zeroed(condition, x) return nn.where(condition, 0, x) end

-- A mask of one channel that holds where `pattern(row, column)` does.
local function mask_of(space, pattern)
  local values = {}
  for row = 0, (#space > 1 and space[1] or 1) - 1 do
    for column = 0, space[#space] - 1 do table.insert(values, pattern(row, column) and 1 or 0) end
  end
  return nn.constant("f32", { 1, 1, table.unpack(space) }, values)
end

local function one_for_each_image(rank)
  local shape = { #outliers }
  for axis = 2, rank do shape[axis] = 1 end
  return nn.constant("f32", shape, outliers)
end

-- A causal half, and a few lone pixels in the other.
local function hazards(space)
  return mask_of(space, function(row, column)
    return column > space[#space] * 0.7 or (7 * row + 3 * column) % 41 == 0
  end)
end

local function forward(layer)
  local space, window = { table.unpack(layer.x, 2) }, { table.unpack(layer.w, 3) }
  local geometry = { pad = layer.pad or "same", dilation = layer.dilation }
  local options = { pad = geometry.pad, dilation = layer.dilation, groups = layer.groups }
  options.algorithm = layer.algorithm
  local x = nn.input("x", "f32", { #outliers, table.unpack(layer.x) })
  local w = nn.weight("w", "f32", layer.w)
  local mask = hazards(space)
  local ones = nn.fill("f32", { 1, 1, table.unpack(window) }, 1)
  local affected = nn.gt(mask:conv(ones, geometry), 0.5)

  local scale = one_for_each_image(x:rank())
  local spoilt = nn.where(nn.gt(mask, 0), layer.is_flat and scale or scale * x, x)
  -- The first image is blank but for its hazards, which are tiny in the second.
  local sparse = x:slice { stop = 2 } * mask
  sparse = nn.concat { sparse:slice { stop = 1 }, sparse:slice { start = 1 } * 1e-30 }
  local y = nn.concat { spoilt, sparse }:conv(w, options)
  local parts = y:split { sizes = { #outliers, 2 } }
  nn.output("unaffected", zeroed(affected, parts[1]))
  nn.output("not_finite", parts[1]:slice { start = -2 })
  nn.output("blank", zeroed(affected, parts[2]))
end

local layers = {
  causal = { x = { 24, 100 }, w = { 20, 24, 3 }, pad = { { 4, 0 } }, dilation = 2 },
  no_data = { x = { 32, 23, 22 }, w = { 40, 32, 3, 3 }, is_flat = true },
  plain = { x = { 70, 7, 8 }, w = { 16, 70, 3, 3 }, algorithm = "winograd4" },
  grouped = { x = { 6, 15, 19 }, w = { 16, 3, 5, 3 }, groups = 2, algorithm = "winograd3" },
}
for name, layer in pairs(layers) do nn.kernel(name, function() forward(layer) end) end

-- An infinite weight gives infinities of the right signs, and no NaN where it meets padding.
nn.kernel("infinite_weight", function()
  local w = nn.weight("w", "f32", { 80, 16, 3, 3 })
  w = nn.where(nn.eq(nn.iota("i32", 80 * 16 * 9):reshape(w:shape()), 9 * 16), math.huge, w)
  local x = nn.input("x", "f32", { 1, 16, 17, 17 })
  nn.output("y", x:conv(w, { pad = 1, algorithm = "winograd" }))
end)

-- A loss that is masked where there is no data, so that dy is 0 wherever it meets an outlier.
nn.kernel("filter_gradient", function()
  local space = { 22, 21 }
  local mask = hazards(space)
  local affected = nn.gt(mask:conv(nn.fill("f32", { 1, 1, 3, 3 }, 1), { pad = 1 }), 0.5)
  local x = nn.input("x", "f32", { 2, 70, table.unpack(space) })
  local dy = nn.input("dy", "f32", { 2, 19, table.unpack(space) })
  local function gradient(image, incoming)
    local options = { shape = { 19, 70, 3, 3 }, pad = 1, algorithm = "winograd" }
    return nn.conv_backward_filter(image, incoming, options)
  end
  for number, outlier in ipairs { 44, -9999, 1e9 } do
    local spoilt = nn.where(nn.gt(mask, 0), outlier, x)
    nn.output("masked" .. number, gradient(spoilt, zeroed(affected, dy)))
  end
  -- Only four of the nine taps meet a corner.
  local corner = nn.gt(mask_of(space, function(row, column) return row + column == 0 end), 0)
  nn.output("nan_in_x", gradient(nn.where(corner, 0 / 0, x), dy))
  nn.output("infinity_in_dy", gradient(x, nn.where(corner, math.huge, dy)))
end)
