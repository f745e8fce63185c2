#!/bin/sh
# nncc verify and nncc bench: their data, their tolerances and their reports.
. tests/command/common.sh

kernel dense 'local x = nn.input("x", "f32", { 3, 64 })
for layer = 1, nn.param("depth", 1) do
  x = nn.matmul(x, nn.weight("w" .. layer, "f32", { 64, 64 }))
end
nn.output("y", x)
nn.output("positive", nn.gt(nn.input("z", "f32", { 5 }), 0))'

ok "verify" "$NNCC" verify dense.lua --threads 2
is "prints TAP for each output" "$(echo "$stdout" | sed 's/error [^,]*/error E/')" "1..4
ok 1 - dense: y: largest error E, of 0.0001 allowed
ok 2 - dense: positive: equals the reference
ok 3 - dense: y: the same bits on 2 threads as on one
ok 4 - dense: positive: the same bits on 2 threads as on one"

error_with() { run "$NNCC" verify dense.lua --json --no-validate "$@" && field checks.0.error; }
first=$(error_with --seed 1)
agree "a seed gives the same data again" "$(error_with --seed 1)" "$first"
ok "and another gives other data" test "$(error_with --seed 2)" != "$first"
refuses 1 "dense.lua: error: 1 of 2 checks failed" verify dense.lua --tolerance 0

ok "a deep network" "$NNCC" verify dense.lua -D depth=16 --json
is "has a wider tolerance" "$(field checks.0.tolerance)" 0.0002

tensors some z f32 5 '1, 2, 3, 4, 5'
ok "--in may give some of the tensors" "$NNCC" verify dense.lua --in some
contains "and the rest are named" "$stdout" "# dense: not in the files, and so random: x, w1"

kernel picky 'local x = nn.input("x", "f32", { 2, 16 })
local function vector(name) return nn.weight(name, "f32", { 16 }) end
nn.output("y", nn.batch_norm(x, vector("scale"), vector("bias"), vector("mean"), vector("var")))
nn.output("rows", nn.gather(x, nn.input("at", "i64", { 20 })))
nn.output("through_half", nn.cast(nn.cast(x, "f16"), "f32"))
nn.output("shared", nn.input("row", "f32", { 3, 4 }, { strides = { 0, 1 } }) + 1)'
ok "indices, variances and broadcast inputs get valid values" "$NNCC" verify picky.lua --json
is "so that no result is NaN" "$(field 'checks.*.not_finite')" "[0,0,0,0]"
is "the coarsest type on the way sets the tolerance" "$(field checks.2.tolerance)" 0.003

kernel hopeless 'nn.output("y", nn.log(-nn.abs(nn.input("x", "f32", { 3 }))))'
ok "a NaN matches a NaN" "$NNCC" verify hopeless.lua
contains "with a warning" "$stdout" "# 3 of the reference's 3 elements are not finite"

kernel timed 'local x = nn.input("x", "f32", { 8, 64 })
local position = nn.inout("position", "i64", { 1 })
nn.output("y", nn.matmul(x, nn.weight("w", "f32", { 64, 32 }), { name = "product" }))
nn.output("row", nn.gather(x, position))
nn.update(position, position + 1)'
ok "bench starts each call from the same state" "$NNCC" bench timed.lua
contains "and prints a row for each step" "$stdout" ": product"
contains "and then the totals" "$stdout" "total of 1 product step: "
kernel product 'local x = nn.input("x", "f32", { 8, 64 })
nn.output("y", nn.matmul(x, nn.weight("w", "f32", { 64, 32 })))'
ok "bench --json" "$NNCC" bench product.lua --json
is "counts two operations for each term" "$(field kernels.0.operations)" $((2 * 8 * 64 * 32))
ok "and times the kernel and its steps" \
    awk "BEGIN { exit !($(field kernels.0.gflops) > 0 && $(field kernels.0.steps.0.seconds) > 0) }"
ok "bench totals each kind of step" "$NNCC" bench timed.lua --json
agree "and counts every step once" \
    "$(($(field 'kernels.0.totals.*.count' | tr -d '[]' | tr , +)))" "$(field 'kernels.0.steps.#')"
is "under its own kind" "$(field 'kernels.0.totals.*.kind' | tr -d '[]"' | tr , '\n' | sort | xargs)" \
    "check map product"

done_testing
