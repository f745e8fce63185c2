-- Fourier transforms, their windows, and the mel scale.

---As nn.dft, where real numbers too have a last axis for their parts, and `axis` counts that one.
---@param x nn.Tensor
---@param options table
---@return nn.Tensor
local function dft(x, options)
  options.axis, options.complex = place(options.axis, x:rank()) - 1, x:dim(-1) ~= 1
  local y = nn.dft(options.complex and x or squeeze(x, { -1 }), options)
  return options.inverse and options.onesided and unsqueeze(y, { -1 }) or y
end

---As nn.stft, where a real signal may have a last axis of size 1.
---@param x nn.Tensor
---@param options table
---@return nn.Tensor
local function stft(x, options)
  options.complex = x:rank() == 3 and x:dim(2) ~= 1
  return nn.stft((options.complex or x:rank() == 2) and x or squeeze(x, { 2 }), options)
end

---A sum of cosines of 0, 1, 2... turns over the window, weighted by `coefficients`.
---@param dtype string
---@param size integer
---@param coefficients number[]
---@param options? { symmetric: boolean?, name: string? }
---@return nn.Tensor
local function cosine_window(dtype, size, coefficients, options)
  options = options or {}
  local angle = nn.iota("f64", size) * (2 * math.pi) / (options.symmetric and size - 1 or size)
  local window = 0
  for i, weight in ipairs(coefficients) do window = window + weight * nn.cos((i - 1) * angle) end
  return window:cast(dtype, { name = options.name })
end

---A triangle of weights for each mel band, whose corners lie on whole bins of the spectrum.
---@param dtype string
---@param options table ONNX's five inputs, and `name`
---@return nn.Tensor
local function mel_matrix(dtype, options)
  local function mel(hertz) return math.log(1 + hertz / 700) end -- but for a constant factor
  local bands, length = options.num_mel_bins, options.dft_length
  local low, high = mel(options.lower_edge_hertz), mel(options.upper_edge_hertz)
  local hertz = 700 * (nn.exp(low + nn.iota("f64", bands + 2) * ((high - low) / (bands + 2))) - 1)
  -- A corner that should lie on a bin's edge may be just short of it, after the logarithm.
  local corners = nn.floor(hertz * (length + 1) / options.sample_rate + 1e-9)
  local function corner(i) return corners:slice { start = i, stop = i + bands } end
  local left, peak, right = corner(0), corner(1), corner(2)
  local bin = nn.iota("f64", length // 2 + 1):reshape { -1, 1 }
  local slopes =
    nn.where(nn.lt(bin, peak), (bin - left) / (peak - left), (right - bin) / (right - peak))
  return nn.where(nn.eq(bin, peak), 1, slopes:relu()):cast(dtype, { name = options.name })
end
