-- Resize and Upsample.

---@class ResizedAxis
---@field axis integer
---@field old integer
---@field new integer
---@field times number the scale is times / over, kept apart so that a tie between elements is exact
---@field over integer
---@field from number where the crop starts, as a share of the axis
---@field to number
---The position in the old axis that element `i` of the new one stands for.
---@param i integer
---@param a ResizedAxis
---@param coordinates string
---@return number
local function source_position(i, a, coordinates)
  if coordinates == "asymmetric" then return i * a.over / a.times end
  if coordinates == "tf_half_pixel_for_nn" then return (i + 0.5) * a.over / a.times end
  if coordinates == "tf_crop_and_resize" and a.new == 1 then
    return (a.from + a.to) * (a.old - 1) / 2
  elseif a.new == 1 and (coordinates == "align_corners" or coordinates == "pytorch_half_pixel") then
    return 0
  elseif coordinates == "align_corners" or coordinates == "tf_crop_and_resize" then
    return a.from * (a.old - 1) + i * (a.to - a.from) * (a.old - 1) / (a.new - 1)
  elseif coordinates == "half_pixel_symmetric" then
    return (a.old - 1) / 2 + (i + 0.5 - a.new / 2) * a.over / a.times
  end
  return (i + 0.5) * a.over / a.times - 0.5
end

---The same in f32, step by step as ONNX Runtime has it. That decides which element is nearest: by
---the f32 scale 1/3, element 1 stands for 3 there and in PyTorch, but for 2.9999999 in f64.
---@param i integer
---@param a ResizedAxis
---@param coordinates string
---@return number
local function single_position(i, a, coordinates)
  local scale = single(a.times / a.over)
  if coordinates:find("half_pixel$") and (a.new > 1 or coordinates == "half_pixel") then
    return single(single((i + 0.5) / scale) - 0.5)
  elseif coordinates == "half_pixel_symmetric" then
    local offset = single(a.old / 2 * single(1 - single(a.new / single(scale * a.old))))
    return single(offset + (i + 0.5) / scale - 0.5)
  elseif a.new > 1 and (coordinates == "align_corners" or coordinates == "tf_crop_and_resize") then
    local moved = single(single(i * single(a.to - a.from)) * (a.old - 1))
    return single(single(a.from * (a.old - 1)) + single(moved / (a.new - 1)))
  end
  local rounded = { old = a.old, new = a.new, times = scale, over = 1, from = a.from, to = a.to }
  return single(source_position(i, rounded, coordinates))
end

---A constant with an element for each position along the new axis, which broadcasts to x.
---@param x nn.Tensor
---@param a ResizedAxis
---@param dtype string
---@param values any[]
---@return nn.Tensor
local function along_axis(x, a, dtype, values)
  local shape = { #values }
  for i = 2, x:rank() - a.axis do shape[i] = 1 end
  return nn.constant(dtype, shape, values)
end

---Takes the nearest element, by `options.rounding`.
---@param x nn.Tensor
---@param a ResizedAxis
---@param options table
---@return nn.Tensor
local function take_nearest(x, a, options)
  local rounding, sources = options.rounding, {}
  if rounding == "simple" then rounding = a.times < a.over and "ceil" or "floor" end
  local tie = 1e-6 -- So near to halfway counts as halfway.
  for i = 1, a.new do
    local position = single_position(i - 1, a, options.coordinates)
    position = math.max(math.min(position, a.old - 1), 0)
    local up = rounding == "ceil" or rounding == "round_prefer_ceil" and position % 1 >= 0.5 - tie
      or rounding == "round_prefer_floor" and position % 1 > 0.5 + tie
    sources[i] = up and math.ceil(position) or math.floor(position)
  end
  return x:gather(nn.constant("i64", { a.new }, sources), { axis = a.axis })
end

---The filter at a distance `d`: a triangle, or Keys' cubic with the coefficient `cubic`.
---@param d number
---@param cubic? number
---@return number
local function filter_weight(d, cubic)
  if not cubic then return math.max(1 - d, 0) end
  if d <= 1 then return ((cubic + 2) * d - (cubic + 3)) * d * d + 1 end
  return d < 2 and cubic * (d - 1) * (d - 2) ^ 2 or 0
end

---A weighted sum of the elements round each position. Past an edge, the last element repeats.
---@param x nn.Tensor
---@param a ResizedAxis
---@param options table
---@return nn.Tensor
local function interpolate(x, a, options)
  local stretch = options.antialias and a.new > 0 and math.max(a.over / a.times, 1) or 1
  local reach = (options.cubic and 2 or 1) * stretch
  local taps, sources, weights = math.ceil(2 * reach), {}, {}
  for i = 1, a.new do
    local position, total = source_position(i - 1, a, options.coordinates), 0
    for tap = 1, taps do
      local source, at = math.floor(position - reach) + tap, (i - 1) * taps + tap
      sources[at] = math.max(math.min(source, a.old - 1), 0)
      weights[at] = options.exclude_outside and sources[at] ~= source and 0
        or filter_weight(math.abs(source - position) / stretch, options.cubic)
      total = total + weights[at]
    end
    for at = (i - 1) * taps + 1, i * taps do weights[at] = weights[at] / total end
  end
  local dtype = x:dtype() == "f64" and "f64" or "f32"
  local terms = x:cast(dtype):gather(nn.constant("i64", { #sources }, sources), { axis = a.axis })
    * along_axis(x, a, "f64", weights):cast(dtype)
  local shape, split, summed = x:shape(), {}, 0
  shape[a.axis + 1] = a.new
  for i, size in ipairs(shape) do -- Axes of size 1 make room for that of the taps.
    if size ~= 1 then split[#split + 1] = size end
    if i == a.axis + 1 then split[#split + 1], summed = taps, #split end
  end
  return terms:reshape(split):sum { axes = summed }:reshape(shape)
end

---Positions outside the old axis give `options.outside`, if there is one.
---@param x nn.Tensor
---@param a ResizedAxis
---@param options table
---@return nn.Tensor
local function resize_axis(x, a, options)
  local y = options.rounding and take_nearest(x, a, options) or interpolate(x, a, options)
  if not options.outside then return y end
  local inside = {}
  for i = 1, a.new do
    local position = single_position(i - 1, a, options.coordinates)
    inside[i] = position >= 0 and position <= a.old - 1
  end
  return nn.where(along_axis(y, a, "bool", inside), y, nn.cast(options.outside, y:dtype()))
end

---The place among `axes` of the one whose scale they all take, if the aspect ratio is kept.
---@param x nn.Tensor
---@param axes integer[]
---@param sizes integer[]
---@param aspect? "stretch"|"not_larger"|"not_smaller"
---@return integer?
local function leading_axis(x, axes, sizes, aspect)
  if not aspect or aspect == "stretch" then return nil end
  local leader = 1
  for i, size in ipairs(sizes) do
    local smaller = size * x:dim(axes[leader]) < sizes[leader] * x:dim(axes[i])
    if smaller == (aspect == "not_larger") then leader = i end
  end
  return leader
end

---The axes that a resizing changes: none, if its scales are too near to 1 to change any size.
---@param x nn.Tensor
---@param options table
---@return ResizedAxis[]
local function resized_axes(x, options)
  local axes, sizes, roi = options.axes or axes_from(x, 0), unless_empty(options.sizes), options.roi
  local given, changed, is_copy = sizes or options.scales or {}, {}, true
  if #given ~= #axes then error(("%d scales or sizes, for %d axes"):format(#given, #axes)) end
  if sizes and unless_empty(options.scales) then error("there are both scales and sizes") end
  if roi and #roi ~= 2 * #axes then error(("a roi of %d, for %d axes"):format(#roi, #axes)) end
  local leader = sizes and leading_axis(x, axes, sizes, options.aspect)
  for i, axis in ipairs(axes) do
    local old = x:dim(axis)
    local a = { axis = axis % x:rank(), old = old }
    if given[i] < 0 then error(("axis %d has a scale or a size below 0"):format(axis)) end
    if sizes then
      a.times, a.over = sizes[leader or i], x:dim(axes[leader or i])
      a.new = leader and math.floor(old * a.times / a.over + 0.5) or sizes[i]
    else
      a.times, a.over = single(given[i]), 1
      a.new = math.floor(single(old * a.times))
    end
    a.from, a.to = roi and single(roi[i]) or 0, roi and single(roi[#axes + i]) or 1
    local cropped = a.from ~= 0 or a.to ~= 1
    if a.times ~= a.over or cropped then changed[#changed + 1] = a end
    is_copy = is_copy and a.new == old and not cropped
  end
  return is_copy and {} or changed
end

---To `sizes` or by `scales`, along `axes`. It is nn.resize wherever that does the same.
---@param x nn.Tensor
---@param options table
---@return nn.Tensor
local function resize(x, options)
  local changed, size = resized_axes(x, options), { table.unpack(x:shape(), 3) }
  local coordinates, rounding = options.coordinates, options.rounding
  local corners = not rounding and coordinates == "align_corners"
  local usual = rounding == "floor" and coordinates == "asymmetric"
    or not rounding and x:dtype():find("f") and (corners or coordinates:find("half_pixel$"))
  for _, a in ipairs(changed) do
    usual = usual and a.axis >= 2 and a.new > 1
      and not options.cubic and not (options.antialias and a.times < a.over)
      and (corners or a.new * a.over == a.old * a.times)
      and (not rounding or math.log(a.times / a.over, 2) % 1 == 0) -- where f32 is exact
    size[a.axis - 1] = a.new
  end
  if usual and #changed > 0 then
    local mode = rounding and "nearest" or "linear"
    return x:resize { size = size, mode = mode, align_corners = corners, name = options.name }
  end
  -- As in nn.resize, the passes with the most elements are along the outer axes.
  local function turn(a) return a.new < a.old and a.axis or 2 * x:rank() - a.axis end
  table.sort(changed, function(a, b) return turn(a) < turn(b) end)
  local y = x
  for _, a in ipairs(changed) do y = resize_axis(y, a, options) end
  return y:cast(x:dtype(), { name = options.name })
end
