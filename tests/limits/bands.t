#!/bin/sh
# A workspace limit below the live peak puts large images in bands of rows.
. tests/command/common.sh
export CFLAGS=-O0
spec=$project/tests/limits/bands.lua

# each FIELD OPTION...: that of every kernel, as words.
each() {
    each_field=$1
    shift
    run "$NNCC" inspect "$spec" --json --target generic "$@"
    field "kernels.*.$each_field" | tr '[],' '   '
}
# shellcheck disable=SC2048,SC2086 # lists of words
sorted() { printf '%s\n' $* | sort -n; }

ok "whole, every kernel's live peak is twice the limit" \
    test "$(sorted "$(each live_peak)" | head -n 1)" -gt 32000
ok "in bands, every kernel keeps it" \
    test "$(sorted "$(each workspace_size --workspace-limit 16000)" | tail -n 1)" -le 16000
ok "and is right" "$NNCC" verify "$spec" --target generic --workspace-limit 16000 --no-validate
ok "with vectors, threads and ranged sizes too" "$NNCC" verify "$spec" --kernel branches \
    --workspace-limit 50000 -D batch=1..2 -D width=8..16 --at batch=2 --at width=11 --threads 2

refuses 1 "needs at least" inspect "$spec" --kernel bytes --workspace-limit 100
least=$(echo "$stderr" | sed -n 's/.*needs at least \([0-9]*\) .*/\1/p')
ok "which counts on bands" test "$least" -lt 16000
ok "and will do, with exactly the same bytes" \
    "$NNCC" verify "$spec" --kernel bytes --workspace-limit "$least" --tolerance 0 --no-validate

kernel tall 'local x = nn.input("x", "f32", { 1, 1, "height", 16 })
for i, filters in ipairs { 32, 32, 1 } do
  x = x:conv(nn.weight("w" .. i, "f32", { filters, x:dim(1), 3, 3 }), { pad = 1, stride = { 2, 1 } })
end
nn.output("y", x)'
steps() { run "$NNCC" inspect tall.lua --target generic --json "$@" && field 'kernels.0.steps.#'; }
agree "the number of steps does not follow that of the bands" \
    "$(steps -D height=200 --workspace-limit 100000)" "$(steps -D height=4000 --workspace-limit 100000)"
refuses 1 "needs at least" inspect tall.lua --target generic -D height=9..200 --workspace-limit 100000
refuses 1 "needs at least" \
    inspect tall.lua --target generic -D height=200 --workspace-limit 100000 --check-finite

done_testing
