-- Poolings after a convolution. Those in kernels named "folded" join its step on every CPU target;
-- those named "apart" must not, and the rest do on some.
local nhwc = { layout = "nhwc" }

local function kernel(name, shape, filter, options, pool)
  nn.kernel(name, function()
    local x = nn.input("x", "f32", shape, { layout = "channels_last" })
    options.bias = nn.weight("b", "f32", { filter[1] })
    local y = pool(x:conv(nn.weight("w", "f32", filter), options))
    if y then nn.output("y", y, { layout = "channels_last" }) end
  end)
end

local function halved(y) return y:relu():max_pool { window = 2 } end

kernel("folded_odd_sizes", { 2, 5, 15, 21 }, { 32, 5, 3, 3 }, { pad = 1, algorithm = "winograd4" },
  halved)
kernel("folded_large", { 1, 1, 131, 135 }, { 16, 1, 3, 3 }, { pad = 1, algorithm = "direct" },
  halved)
kernel("folded_average", { 2, 2, 67, 65 }, { 48, 2, 1, 1 }, {}, function(y)
  return y:avg_pool { window = { 3, 2 } } + nn.input("z", "f32", { 2, 48, 22, 32 }, nhwc)
end)
kernel("folded_line", { 3, 4, 50 }, { 16, 4, 3 }, { algorithm = "winograd6" }, function(y)
  return y:max_pool { window = 3 }:relu()
end)
kernel("folded_update", { 1, 4, 10, 14 }, { 16, 4, 3, 3 }, { algorithm = "winograd2" }, function(y)
  local total = nn.inout("total", "f32", { 1, 16, 4, 6 }, nhwc)
  nn.update(total, total + halved(y))
end)

kernel("folded_long", { 1, 4, 16407 }, { 16, 4, 9 }, { pad = 4 }, function(y)
  return y:max_pool { window = 3 }
end)
kernel("folded_tall", { 1, 3, 4500, 4 }, { 16, 3, 1, 1 }, {}, halved)

kernel("across_tiles", { 1, 4, 14, 14 }, { 16, 4, 3, 3 }, { algorithm = "winograd3" }, halved)
kernel("dilated", { 1, 4, 16, 16 }, { 16, 4, 3, 3 }, { dilation = 2, algorithm = "winograd4" },
  halved)
kernel("volume", { 1, 2, 5, 6, 7 }, { 7, 2, 2, 2, 2 }, {}, halved)

local small, filter = { 1, 4, 10, 10 }, { 16, 4, 3, 3 }
kernel("apart_overlapping", small, filter, { algorithm = "winograd4" }, function(y)
  return y:max_pool { window = 3, stride = 2 }
end)
kernel("apart_with_gaps", small, filter, { algorithm = "winograd4" }, function(y)
  return y:max_pool { window = 2, stride = 3 }
end)
kernel("apart_used_again", small, filter, { algorithm = "winograd4" }, function(y)
  y = y:tanh()
  nn.output("total", y:reduce("sum"))
  return y:max_pool { window = 2 }
end)
kernel("apart_shifted", small, filter, { algorithm = "winograd4" }, function(y)
  return y:max_pool { window = 2, pad = 1 }
end)
