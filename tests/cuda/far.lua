-- Each kernel twice. In one the three slices of a tensor are near each other. In the other they are
-- so far apart that the last one's offset needs more than 31 bits.
local function both(name, define)
  for _, distance in ipairs { { "near", 1 << 14 }, { "far", (1 << 30) + (1 << 14) } } do
    -- The channels are innermost.
    local function memory(shape)
      return { strides = { distance[2], 1, shape[2] * shape[4], shape[2] } }
    end
    local function input(label, shape)
      return nn.input(label, "f16", shape, memory(shape))
    end
    nn.kernel(name .. "_" .. distance[1], function()
      local y, strides = define(input("x", { 3, 8, 9, 10 }), input)
      nn.output("y", y, strides and { strides = { distance[2], table.unpack(strides) } } or
        memory(y:shape()))
    end)
  end
end

both("map", function(x)
  return nn.relu(x)
end)

both("transpose", function(x)
  return -x, { 90, 10, 1 }
end)

both("softmax", function(x)
  return nn.softmax(x, { axes = { 0, 2 } })
end)

both("tiles", function(x)
  return nn.conv(x, nn.input("w", "f16", { 96, 8, 3, 3 }), { pad = 1 })
end)

both("sliding", function(x)
  return nn.conv(x, nn.input("w", "f16", { 8, 1, 3, 3 }), { pad = 1, groups = 8 })
end)
