-- Floats times narrow weights. With the sizes 77 and 200, the last block and panel are short.
local ROWS, DEPTH = nn.param("rows", 96), nn.param("depth", 256)

local function scattered(shape)
  local values = {}
  for i = 1, shape[1] * shape[2] do values[i] = i * 7919 // 13 % 251 - 125 end
  return nn.constant("i32", shape, values)
end

-- As constants, which a library holds; or as weights, which `pack` takes.
local function declare(name, dtype, shape, bound)
  if nn.param("packed", false) then return nn.weight(name, dtype, shape) end
  local values = scattered(shape)
  if bound then return (values % bound - (dtype == "i8" and bound // 2 or 0)):cast(dtype) end
  return (values:cast("f32") / 1000):cast(dtype)
end

local makers = {
  f32 = function() return declare("w", "f32", { ROWS, DEPTH }) end,
  f16 = function() return declare("w", "f16", { ROWS, DEPTH }):cast("f32") end,
  bf16 = function() return declare("w", "bf16", { ROWS, DEPTH }):cast("f32") end,
  int8 = function()
    local w = declare("w", "i8", { ROWS, DEPTH }, 256)
    return w:dequantize(declare("s", "f32", { ROWS, 1 }):reshape { ROWS }, { axis = 0 })
  end,
  blocks = function()
    local w, blocks = declare("w", "u8", { ROWS, DEPTH }, 256), { ROWS, (DEPTH + 127) // 128 }
    local by = { block = 128, zero_point = declare("z", "u8", blocks, 256) }
    return w:dequantize(declare("s", "f32", blocks), by)
  end,
  nibbles = function()
    local w, blocks = declare("w", "u8", { DEPTH, ROWS }, 16), { (DEPTH + 31) // 32, ROWS }
    local by = { axis = 0, block = 32, zero_point = declare("z", "u8", blocks, 16) }
    return w:dequantize(declare("s", "f32", blocks), by):transpose { 1, 0 }
  end,
}

for name in nn.param("types", "f16 bf16 int8 blocks nibbles"):gmatch("%w+") do
  for _, rows in ipairs { 1, 21 } do
    nn.kernel(("%s_by_%d"):format(name, rows), function()
      nn.output("y", nn.input("x", "f32", { rows, DEPTH }):linear(makers[name]()))
    end)
    nn.kernel(("%s_tied_by_%d"):format(name, rows), function()
      local w = makers[name]()
      nn.output("y", w:gather(nn.input("ids", "i32", { rows })):tanh():linear(w))
    end)
  end
  -- These rows take two blocks.
  nn.kernel(name .. "_batched", function()
    local x = nn.input("x", "f32", { 3, 67, DEPTH })
    nn.output("y", x:linear(makers[name](), { bias = nn.input("b", "f32", { ROWS }) }))
  end)
  nn.kernel(name .. "_conv", function()
    local w = makers[name]():reshape { ROWS, DEPTH // 4, 2, 2 }
    nn.output("y", nn.input("x", "f32", { 1, DEPTH // 4, 5, 7 }):conv(w, { pad = 1 }))
  end)
end
