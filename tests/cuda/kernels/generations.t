#!/bin/sh
# Each architecture of a list has its own plan.
. tests/command/common.sh
. "$project/tests/cuda.sh"
. "$project/tests/programs.sh"

# 108 of the largest tiles, which is one for each multiprocessor of sm_80, and too few for sm_120.
kernel wide 'local x = nn.input("x", "f16", { 1536, 512 })
nn.output("y", x:matmul(nn.weight("w", "f16", { 512, 1152 })))'
chosen() {
    run "$NNCC" inspect wide.lua --json --target "$1"
    field kernels.0.steps.0.schedules.0.name
}
contains "a product is planned for the GPU's size" "$(chosen sm_80)" "128 x 128"
lacks "  and otherwise for a larger one" "$(chosen sm_120)" "128 x 128"
agree "an architecture with no row of its own takes the one before" "$(chosen sm_121)" "$(chosen sm_120)"
agree "inspect shows a list's newest" "$(chosen sm_80,sm_120)" "$(chosen sm_120)"

routines() {
    "$NNCC" build "$project/tests/cuda/kernels.lua" --emit source --no-validate --target "$1" &&
        grep -c __global__ kernels.cu
}
agree "members share the routines that they agree on" "$(routines sm_80,sm_90,sm_120)" "$(routines sm_80)"

# Tiles have two stages on sm_75 and more later, so the routine shows which plan ran.
kernel small 'local x = nn.input("x", "f32", { 40, 64 })
nn.output("y", x:matmul(nn.weight("w", "f32", { 64, 40 })))'
set -- small.lua --target sm_75,sm_86 --algorithm "32 x 32 x 16 tiles" --no-validate
prepare "$NNCC" build "$@" --emit source
for row in sm_80:sm_75 sm_89:sm_86; do
    gpu=${row%:*} member=${row#*:}
    ok "a list is right on $gpu" env LD_LIBRARY_PATH="$BUILD/gpusim" GPUSIM_ARCH="$gpu" \
        GPUSIM_COUNTS="$gpu.counts" "$NNCC" verify "$@" --json
    is "  where it reports $member" "$(field target)" "\"$member\""
    agree "  and runs that plan" "$(grep -o 'nncc_tiles_[0-9]*' "$gpu.counts" | sort -u)" \
        "$(sed -n "/call_${member}_steps\[\]/,/^}/p" small.c | grep -o 'nncc_tiles_[0-9]*')"
done
is "the two plans differ" "$(grep -c 'nncc_tiles_[0-9]*(' small.cu)" 2

done_testing
