-- Convolution and pooling.

---The padding of "same", but with the odd element before.
---@param x nn.Tensor
---@param window integer[]
---@param strides integer[]
---@param dilations integer[]
---@return integer[][]
local function same_lower(x, window, strides, dilations)
  local widths = {}
  for i, taps in ipairs(window) do
    local reach = (taps - 1) * (dilations[i] or 1) + 1
    local total = math.max(reach - 1 - (x:dim(i + 1) - 1) % (strides[i] or 1), 0)
    widths[i] = { total - total // 2, total // 2 }
  end
  return widths
end

---nn.deconv, with the padding that gives `size`: by default, the input's times the stride.
---@param x nn.Tensor
---@param w nn.Tensor
---@param options? table nn.deconv's, `size` and `odd_before`
---@return nn.Tensor
local function deconv_to_size(x, w, options)
  options = options or {}
  local function along(i, name, default)
    return type(options[name]) == "table" and options[name][i] or options[name] or default
  end
  local widths, extra, count = {}, {}, x:rank() - 2
  for i = 1, count do
    local stride, input = along(i, "stride", 1), x:dim(i + 1)
    local size = options.size and options.size[#options.size - count + i] or input * stride
    local full = (input - 1) * stride + along(i, "dilation", 1) * (w:dim(i + 1) - 1) + 1
    extra[i] = math.max(along(i, "output_pad", 0), size - full)
    local total = full + extra[i] - size
    local before = options.odd_before and total - total // 2 or total // 2
    widths[i] = { before, total - before }
  end
  options.pad, options.output_pad, options.size, options.odd_before = widths, extra, nil, nil
  return nn.deconv(x, w, options)
end

---As nn.max_pool_index, but counted through all of x. `column_major` reverses the space axes.
---@param x nn.Tensor
---@param options table
---@return nn.Tensor
local function max_pool_indices(x, options)
  local shape, planes, column_major = x:shape(), { x:dim(0), x:dim(1) }, options.column_major
  options.column_major = nil
  local index = x:max_pool_index(options)
  if column_major then
    local rest = index
    index = 0
    for i = #shape, 3, -1 do index, rest = index * shape[i] + rest % shape[i], rest // shape[i] end
  end
  for i = 3, #shape do planes[i] = 1 end
  return nn.iota("i64", product(planes)):reshape(planes) * product(shape, 3) + index
end

---@param x nn.Tensor
---@param options { p: integer, name: string? }
---@return nn.Tensor
local function global_lp_pool(x, options)
  local total = nn.sum(x:abs() ^ options.p, { axes = axes_from(x, 2), keep_dims = true })
  return nn.power(total, 1 / options.p, { name = options.name })
end

---As nn.col2im, for an image whose space axes have `size`.
---@param x nn.Tensor
---@param size integer[]
---@param options table
---@return nn.Tensor
local function col2im(x, size, options)
  local channels = x:dim(1) // math.max(product(options.window), 1)
  options.shape = { x:dim(0), channels, table.unpack(size) }
  return x:col2im(options)
end
