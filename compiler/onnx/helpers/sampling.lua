-- Sampling an image on a grid.

---The grid that the matrices `theta` make of the pixels of an image of `shape`.
---@param theta nn.Tensor
---@param shape integer[]
---@param options? { align_corners: boolean?, name: string? }
---@return nn.Tensor
local function affine_grid(theta, shape, options)
  options = options or {}
  local space, spread = #shape - 2, { shape[1] }
  if theta:rank() ~= 3 or theta:dim(1) ~= space or theta:dim(2) ~= space + 1 then
    error(("the matrices %s do not suit %d space axes"):format(theta, space))
  end
  for i = 1, space do spread[1 + i] = 1 end
  spread[2 + space] = space
  local wide = theta:cast(theta:dtype() == "f64" and "f64" or "f32")
  local function column(i) return pick(wide, i, { axis = 2 }):reshape(spread) end
  local grid = column(space)
  for i = 1, space do
    local size, along = shape[2 + i], {}
    for j = 1, 2 + space do along[j] = j == 1 + i and size or 1 end
    local steps = 2 * nn.iota("f64", size)
    local positions = options.align_corners and steps / math.max(size - 1, 1) or (steps + 1) / size
    grid = grid + column(space - i) * nn.cast(positions - 1, wide:dtype()):reshape(along)
  end
  return grid:cast(theta:dtype(), { name = options.name })
end
