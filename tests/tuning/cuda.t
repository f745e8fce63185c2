#!/bin/sh
# Tuning, --algorithm and --workspace-limit on a GPU.
. tests/tuning/common.sh
. "$project/tests/cuda.sh"

kernel deep 'local x, w = nn.input("x", "f32", { 4, 512 }), nn.input("w", "f32", { 512, 8 })
nn.output("y", nn.matmul(x, w))'

ok "tune" "$NNCC" tune deep.lua --target "$gpu_target" --nvrtc --algorithm untiled --tuning found --json
is "checks and times each candidate" "$(distinct 'steps.*.candidates.*.verdict')" timed
contains "a sum in pieces among them" "$(field 'steps.0.candidates.*.name')" split
winner=$(field steps.0.candidates.0.name | tr -d '"')
run taken deep.lua --target "sm_90,$gpu_target" --algorithm untiled --tuning found
agree "a list of GPUs takes the oldest's winner" "$(echo "$stdout" | head -n 1)$stderr" "$winner"
printf '%s | A | matmul f32 4x512/01 * 512x8/01 = 4x8 | direct, untiled%s\n' sm_80 ', split 128' sm_90 '' >both
run taken deep.lua --target sm_80,sm_90 --tuning both
is "unless a member has its own" "$(echo "$stdout" | head -n 1)" "direct, untiled"

run "$NNCC" inspect deep.lua --target sm_80 --algorithm split --json
ok "partial sums take workspace" test "$(field kernels.0.workspace_size)" -gt 200
ok "  and are printed" is_printed split deep.lua --target sm_80 --algorithm split
echo 'sm_80 | A | matmul f32 4x512/01 * 512x8/01 = 4x8 | direct, untiled, split 128' >pieces
run taken deep.lua --target sm_80 --tuning pieces
contains "so an entry that asks for them" "$stdout" "split 128"
ok "  and is printed" is_printed "split 128" deep.lua --target sm_80 --tuning pieces
ok "gives way to a limit" taken deep.lua --target sm_80 --tuning pieces --workspace-limit 200
lacks "and the sum is whole" "$stdout" split

done_testing
