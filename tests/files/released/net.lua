-- Imported from "net.onnx".
-- The table `t` holds the tensors, and `w` the weights.

---The product of the list's entries from `first` to `last`; by default, of all.
---@param list integer[]
---@param first? integer
---@param last? integer
---@return integer
local function product(list, first, last)
  local result = 1
  for i = first or 1, last or #list do result = result * list[i] end
  return result
end

---The place of an axis in a Lua list of `rank` entries.
---@param axis integer
---@param rank integer
---@return integer
local function place(axis, rank)
  if axis < -rank or axis >= rank then
    error(("axis %d is out of range for a tensor of rank %d"):format(axis, rank))
  end
  return axis % rank + 1
end

---x as a matrix, whose columns start at `axis`.
---@param x nn.Tensor
---@param axis integer
---@param options? { name: string? }
---@return nn.Tensor
local function flatten(x, axis, options)
  local shape = x:shape()
  local first = axis == #shape and axis + 1 or place(axis, #shape)
  return x:reshape({ product(shape, 1, first - 1), product(shape, first) }, options)
end

nn.kernel("net", function()
  local w = nn.load("net.safetensors")
  local t = {}
  t.x = nn.input("x", "f32", { "batch", 2, 3, 3 })

  t.c = nn.conv(t.x, w["conv.weight"], { pad = 1, name = "/conv" })
  t.r = nn.relu(t.c, { name = "/relu" })
  t.p = nn.reduce(t.r, "mean", { axes = { 2, 3 }, keep_dims = true, name = "/pool" })
  t.f = flatten(t.p, 1, { name = "/flatten" })
  t.y = nn.linear(t.f, w["fc.weight"], { bias = w["fc.bias"], name = "/fc" })

  nn.output("y", t.y)
end)
