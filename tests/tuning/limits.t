#!/bin/sh
# --workspace-limit and --algorithm.
. tests/tuning/common.sh

kernel net 'local y = nn.input("x", "f32", { 1, 32, 16, 16 }, { layout = "nhwc" })
for i, filters in ipairs { 64, 32 } do
  local w = nn.weight("w" .. i, "f32", { filters, i * 32, 3, 3 })
  y = nn.conv(y, w, { pad = 1, name = "conv" .. i })
end
nn.output("y", y, { layout = "nhwc" })'
kernel dense 'local x, w = nn.input("x", "f32", { 8, 16 }), nn.weight("w", "f32", { 16, 32 })
nn.output("y", nn.matmul(x, w))'

# needs THREADS OPTION...: the bytes of workspace.
needs() {
    run "$NNCC" inspect net.lua --json --threads "$@"
    echo $(($(field kernels.0.workspace_size) + $1 * $(field kernels.0.workspace_per_thread)))
}
algorithms() { taken net.lua --target avx2 "$@" | sed 's/[0-9]*,.*//' | paste -s -d ' ' -; }

free=$(needs 1 --target avx2)
agree "a limit that the plan meets changes nothing" \
    "$(taken net.lua --target avx2 --workspace-limit "$free")" "$(taken net.lua --target avx2)"
limit=$((free - 1))
ok "a lower one is kept" test "$(needs 1 --target avx2 --workspace-limit $limit)" -le $limit
contains "with no more given up than must be" "$(algorithms --workspace-limit $limit)" winograd
ok "on any threads" test "$(needs 8 --target avx2 --workspace-limit $limit)" -le $limit
ok "and for a list" test "$(needs 1 --target avx512,avx2 --workspace-limit $limit)" -le $limit

# The first layer's result, and the slack to align it.
least=$((64 * 16 * 16 * 4 + 64))
is "schedules alone can reach that" "$(needs 1 --target avx2 --workspace-limit $least)" $least
ok "and bands go below it" \
    test "$(needs 1 --target avx2 --workspace-limit $((least - 1)))" -lt $least
refuses 1 "net.lua:1: error: the kernel 'net' needs at least" \
    inspect net.lua --target avx2 --workspace-limit $least --set conv2.algorithm=winograd
ok "a plan that was made to fit is right" "$NNCC" verify net.lua --workspace-limit $least --no-validate

is "--algorithm forces every layer" "$(algorithms --algorithm direct)" "direct direct"
is "but those that name their own" \
    "$(algorithms --algorithm direct --set conv1.algorithm=winograd)" "winograd direct"
contains "it takes parts of a name" \
    "$(taken dense.lua --target avx2 --algorithm 'panel 8,direct')" ", panel 8,"
is "and a plain sum has a ranking too" "$(taken dense.lua --algorithm reduction)" "direct, reduction"
ok "what is forced is printed" is_printed direct net.lua --target avx2 --algorithm direct
ok "  for one layer" is_printed winograd2 net.lua --target avx2 --set conv1.algorithm=winograd2
ok "  by a part" is_printed 'panel 8' dense.lua --target avx2 --algorithm 'panel 8,direct'
ok "  and as a plain sum" is_printed reduction dense.lua --target avx2 --algorithm reduction
ok "where it does not apply" "$NNCC" inspect dense.lua --target avx2 --algorithm 'panel 1'
contains "it is a warning" "$stderr" "nncc: warning: --algorithm 'panel 1' applies to no step"
refuses 1 'algorithm "winograd" does not apply here, on generic' \
    inspect net.lua --target generic --set conv1.algorithm=winograd
contains "which lists those that do" "$stderr" "those that do are: direct"
refuses 2 "--algorithm takes a name that" inspect dense.lua --algorithm 'a|b'

done_testing
