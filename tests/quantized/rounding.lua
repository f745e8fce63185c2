-- One table, as a constant and as a weight. It has a short last block, ties, and a row of zeros.
local ROWS, DEPTH = 20, 75

local values = {}
for i = 1, ROWS * DEPTH do values[i] = i > DEPTH and (i * 7919 // 13 % 257 - 128) / 2 or 0 end
local w = nn.constant("f32", { ROWS, DEPTH }, values)

nn.kernel("arguments", function()
  nn.output("w", w)
  nn.output("ids", nn.iota("i32", ROWS))
end)

local function all_rows(of) nn.output("y", of:gather(nn.input("ids", "i32", { ROWS }))) end
nn.kernel("constant", function() all_rows(w) end)
nn.kernel("weight", function() all_rows(nn.weight("w", "f32", { ROWS, DEPTH })) end)
