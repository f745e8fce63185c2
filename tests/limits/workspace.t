#!/bin/sh
# Long loops and large tables take no more workspace than short and small ones.
. tests/command/common.sh
export CFLAGS=-O1
spec=$project/tests/limits/workspace.lua

ok "they are right, with steps left over" "$NNCC" verify "$spec" --threads 2

ok "long ones are planned" "$NNCC" inspect "$spec" --json -D bounded=1 -D steps=100003 \
    -D rows=10000000
sizes=$(field 'kernels.*.workspace_size' | tr '[],' '   ')
set -- lstm both_ways plain scan embedding factors
for size in $sizes; do
    ok "$1 takes under 8 MiB" test "$size" -lt $((8 << 20))
    shift
done
is "and those are all" $# 0

# Each share alone is lost in rounding, so they must be summed before the row is updated.
kernel shares 'local w = nn.inout("w", "f32", { 16, 1 })
local rows = nn.gather(w, nn.input("ids", "i32", { 8 }))
nn.apply_gradient_descent(w, -0.25, nn.gradients(rows, { w })[1])'
big=16777216
tensors given w f32 "16, 1" "1, $big, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7" \
    ids i32 8 "1, 1, 1, 1, 1, 1, 1, -15"
tensors wanted w f32 "16, 1" "1, $big + 2, 3, 4, 5, 6, 7, 8, 9, 1, 2, 3, 4, 5, 6, 7"
ok "a row is read eight times" "$NNCC" run shares.lua --in given --out got
ok "and takes the sum of its shares" cmp got wanted

done_testing
