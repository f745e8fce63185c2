-- `given` writes an index, and each other kernel looks it up along an axis of size 3.
local index = nn.param("index", 0)

nn.kernel("given", function()
  nn.output("indices", nn.constant("i64", { 2 }, { 0, index }))
end)

local x = nn.constant("f32", { 2, 3 }, { 1, 2, 3, 4, 5, 6 })

for name, look_up in pairs({
  gather = function(indices) return nn.gather(x, indices, { axis = 1 }) end,
  scatter = function(indices) return nn.scatter(x, indices, 0, { axis = 1 }) end,
  -- An index of 3 in the first row would still lie inside x.
  gather_nd = function(indices) return nn.gather_nd(x, indices) end,
  scatter_elements = function(indices)
    return nn.scatter_elements(x, indices:reshape({ 1, 2 }), 0, { axis = 1 })
  end,
  cross_entropy = function(indices) return nn.cross_entropy(x, indices) end,
}) do
  nn.kernel(name, function()
    nn.output("y", look_up(nn.input("indices", "i64", { 2 })))
  end)
end
