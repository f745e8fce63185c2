#!/bin/sh
# nncc run: tensor files in and out, and the failures that name a line.
. tests/command/common.sh

kernel affine 'local x = nn.input("x", "f32", { "n", 2 }, { strides = { 1, 5 } })
local w, total = nn.weight("w", "f32", { 2 }), nn.inout("total", "f32", {})
nn.output("y", x * w + nn.scalar("shift", "f32"), { strides = { 7, 2 } })
nn.update(total, total + nn.sum(x) + nn.inout("kept", "f32", {}))'
tensors weights w f32 2 '10, 100' shift f32 '' 0
tensors inputs x f32 '2, 2' '1, 2, 3, 4' shift f32 '' 0.5 total f32 '' 1 kept f32 '' 2
tensors wanted y f32 '2, 2' '10.5, 200.5, 30.5, 400.5' total f32 '' 13

kernel lookup 'local x, at = nn.input("x", "f32", { 2, 2 }), nn.input("at", "i32", { 1 })
local row = nn.gather(x, at)
nn.output("y", row * 2)'
tensors beyond at i32 1 2

kernel spoiled 'local x = nn.input("x", "f32", { 2, 2 })
local y = nn.log(x - 2)
nn.output("y", y)'

for target in reference generic; do
    ok "$target: a run" \
        "$NNCC" run affine.lua --target $target --in weights --in inputs --out got --threads 2
    ok "writes the outputs and updates, and the later file wins" cmp got wanted
    refuses 1 "lookup.lua:3: error: gather: an index or label is out of range" \
        run lookup.lua --target $target --in inputs --in beyond --out got
    ok "and leaves the old results" cmp got wanted
    ok "a NaN is a result" "$NNCC" run spoiled.lua --target $target --in inputs --out got
done
refuses 1 "spoiled.lua:4: error: 'y' holds a NaN" \
    run spoiled.lua --target reference --in inputs --out got --check-finite
refuses 1 "spoiled.lua:3: error: " \
    run spoiled.lua --target generic --in inputs --out got --check-finite
contains "--check-finite names the step's layers" "$stderr" "log"

refuses 2 "run needs --out" run affine.lua --in inputs
refuses 1 "affine.lua:3: error: there is no tensor 'w' in inputs" \
    run affine.lua --in inputs --out got
refuses 1 "the input 'x' needs a value; give a file with --in" run spoiled.lua --out got
tensors narrow x f16 '2, 2' '1, 2, 3, 4'
refuses 1 "spoiled.lua:2: error: tensor 'x' is f16 [2, 2] in 'narrow', but is declared f32" \
    run spoiled.lua --in narrow --out got
refuses 1 "affine.lua" run spoiled.lua --in affine.lua --out got

cat lookup.lua spoiled.lua >two.lua
refuses 2 "choose with --kernel among lookup, spoiled" run two.lua --in inputs --out got
ok "--kernel chooses, and no libclang is needed" \
    env NNCC_LIBCLANG=./absent.so "$NNCC" run two.lua --kernel spoiled --in inputs --out got
is "no temporary file is left" "$(listing temporary)" ""

done_testing
