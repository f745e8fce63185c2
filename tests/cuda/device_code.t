#!/bin/sh
# Every kind of CUDA kernel against the evaluator, on both generations. With EVERY_TARGET=1, it
# does so in every float type.
. tests/command/common.sh
. "$project/tests/cuda.sh"

spec=$project/tests/cuda/device_code.lua

# check TARGET DTYPE KIND...: the kernels are right, and some are of each kind.
check() {
    target=$1 dtype=$2
    shift 2
    if [ "$target" = sm_80 ] && [ "$gpu_target" = sm_75 ]; then
        skip "$dtype on $target" "the GPU is older"
        return
    fi
    [ "$target" = sm_80 ] && running=$gpu_target || running=$target
    ok "$dtype on $running" "$NNCC" verify "$spec" --target "$running" -D dtype="$dtype"
    "$NNCC" build "$spec" --target "$target" -D dtype="$dtype" --emit source --no-validate
    for kind; do ok "  with $kind" grep -qF "$kind" device_code.cu; done
}

check sm_80 f32 "128 x 128 x 16 tiles" "128 x 64 x 16 tiles" "64 x 64 x 16 tiles" \
    "32 x 32 x 16 tiles" "sliding window" "untiled product" "transpose through" "teams of 512"
check sm_80 f16 "128 x 128 x 32 tiles on tensor cores" "128 x 64 x 32 tiles on tensor cores" \
    "64 x 64 x 32 tiles on tensor cores" "32 x 32 x 32 tiles on tensor cores" \
    "16 x 64 x 32 tiles on tensor cores" "runs of 8"
if [ "${EVERY_TARGET:-}" ]; then
    check sm_80 bf16 "on tensor cores"
    check sm_80 f64 "64 x 64 x 8 tiles"
fi
check sm_75 f16 "128 x 64 x 32 tiles on tensor cores, 2 stages"

kernel huge 'local x = nn.input("x", "f16", { 1 << 20, 4096 })
nn.output("y", nn.matmul(nn.relu(x), nn.weight("w", "f16", { 4096, 64 })))'
ok "tensors of more than 2^31 elements build" "$NNCC" build huge.lua --target sm_80
ok "  with 64-bit indices" grep -q 'const int64_t i[0-9]' huge.cu
ok "  where they are needed" grep -q 'const int32_t i[0-9]' huge.cu

# ptxas would fuse a plain `sub` with the product, but not the maximum. The simulator never fuses.
kernel scaled 'nn.output("y", nn.softmax(nn.input("x", "f32", { 64 }) * 1e12))'
"$NNCC" build scaled.lua --target sm_80
is "a difference is rounded apart from a product under it" \
    "$(grep -aoE '\bsub(\.rn)?\.f32' libscaled.a | sort -u)" sub.rn.f32

# One library has each generation's instructions. Before Ampere, bf16 has no tensor cores.
for dtype in f32 bf16; do
    ok "$dtype from a list, on its oldest GPU" env GPUSIM_ARCH=sm_75 "$NNCC" verify \
        "$project/specs/convolution.lua" --target sm_75,sm_80 -D dtype=$dtype -D size=9x9
done
half="$project/specs/convolution.lua --target sm_75,sm_80 -D dtype=f16 -D size=9x9"
for generation in sm_75 sm_80; do
    # shellcheck disable=SC2086 # a list of words
    ok "f16 from that list, on $generation" env LD_LIBRARY_PATH="$BUILD/gpusim" \
        GPUSIM_ARCH=$generation GPUSIM_COUNTS=$generation.counts "$NNCC" verify $half
done
ok "  the newer copies asynchronously" grep -q cp.async sm_80.counts
exits "  and the older does not" 1 grep -q cp.async sm_75.counts
ok "  but feeds tensor cores too" grep -q ldmatrix sm_75.counts

done_testing
