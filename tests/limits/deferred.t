#!/bin/sh
# Large constants are folded a line at a time, and come to what the evaluator makes of them.
. tests/command/common.sh

kernel folded 'local w = nn.iota("f32", 30 * 14 * 20):sin():reshape { 30, 14, 20 }
local order = nn.constant("i64", { 2, 3 }, { 13, 0, -2, 5, 5, 1 })
local long = w
for _ = 1, 40 do long = long:cos() + w end
for index, value in ipairs {
  w:transpose { 2, 0, 1 }:reshape { 21, 400 }:transpose { 1, 0 }:reshape { 8, 1050 },
  w:reshape { 12, 700 }:slice { axis = 1, step = -3 }:exp(),
  w:pad { pad = { 1, { 0, 3 }, { 2, 0 } }, value = 7 }:reshape { 17, 704 } * 2,
  nn.concat({ w, w:abs(), nn.fill("f32", { 30, 2, 20 }, 3) }, { axis = 1 }):transpose { 0, 2, 1 },
  nn.concat { w, w }:gather(order, { axis = 1 }):transpose { 0, 3, 2, 1 },
  (w * 100):cast("i32"):cast("f16"):cast("f32") / w:abs():sum { axes = 1, keep_dims = true },
  long,
} do
  local x = nn.input("x" .. index, "f32", { 3, value:dim(-2) })
  nn.output("value" .. index, value)
  nn.output("product" .. index, x:matmul(value))
end'
ok "views, pieces, lookups, casts and a long chain" "$NNCC" verify folded.lua

done_testing
