#!/bin/sh
# Reductions with few results, and scatters, are split over many blocks.
. tests/command/common.sh
. "$project/tests/cuda.sh"

set -- "$project/tests/cuda/kernels/filling.lua" -D length=1..20000
ok "split steps are right" "$NNCC" verify "$@" --target "$gpu_target"

for kernel in uneven channels softmax ranged; do
    run "$NNCC" inspect "$@" --kernel $kernel --target sm_90
    most=$(echo "$stdout" | sed -n 's/.* pass.*[; ] \([0-9]*\) blocks of.*/\1/p; s/.* pass.*up to \([0-9]*\) blocks of.*/\1/p' |
        sort -n | tail -n 1)
    ok "$kernel has a block for each multiprocessor" test "$most" -ge 132
done

kernel rows 'nn.output("y", nn.layer_norm(nn.input("x", "f32", { 4, 4096 })))'
run "$NNCC" inspect rows.lua --target sm_90 --json
is "short rows stay in one launch" "$(field 'kernels.0.steps.#')" 1

# Each of these divides by zero at one place, which an input names.
cat >spoiled.lua <<'END'
local shapes = { prime = { 30011 }, gaps = { 3, 101, 100 }, ranged = { 2, nn.param("length") } }
for name, shape in pairs(shapes) do
  nn.kernel(name, function()
    local count = 1
    for _, size in ipairs(shape) do count = count * size end
    local y = 1 / (nn.iota("i32", count):reshape(shape) - nn.input("place", "i32", {})):cast("f32")
    nn.output("y", y, name == "gaps" and { strides = { 12000, 104, 1 } } or nil)
  end)
end
END
set -- spoiled.lua -D length=1..20000 --check-finite
while read -r kernel last size; do
    for place in -1 0 "$last"; do
        rm -f place got
        tensors place place i32 "" "$place"
        run "$NNCC" run "$@" --kernel "$kernel" ${size:+--at "$size"} --target "$gpu_target" \
            --in place --out got </dev/null
        if [ "$place" = -1 ]; then
            is "$kernel: the finite check passes finite results" "$status" 0
        else
            contains "  and sees an infinity at $place" "$stderr" "a NaN or an infinity"
        fi
    done
    run "$NNCC" inspect "$@" --kernel "$kernel" --target sm_90
    is "  in two launches" "$(echo "$stdout" | grep -c '^ *[0-9][0-9]* reduce')" 2
done <<'END'
prime 30010
gaps 30299
ranged 30025 length=15013
END

kernel large 'nn.output("y", nn.exp(nn.input("x", "f32", { 32, 64, 56, 56 })))'
run "$NNCC" inspect large.lua --check-finite --target sm_90 --json
ok "a large tensor's check has a block for each multiprocessor" \
    test "$(field kernels.0.steps.1.schedules.0.summary | sed 's/.* \([0-9]*\) blocks of.*/\1/')" -ge 132

done_testing
