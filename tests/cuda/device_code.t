#!/bin/sh
# Every kind of CUDA kernel against the evaluator, in every float type and on both generations.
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
    ok "$dtype on $target" "$NNCC" verify "$spec" --target "$target" -D dtype="$dtype"
    "$NNCC" build "$spec" --target "$target" -D dtype="$dtype" --emit source --no-validate
    for kind; do ok "  with $kind" grep -qF "$kind" device_code.cu; done
}

check sm_80 f32 "128 x 128 x 16 tiles" "128 x 64 x 16 tiles" "64 x 64 x 16 tiles" \
    "32 x 32 x 16 tiles" "sliding window" "untiled product" "transpose through" "teams of 512"
check sm_80 f16 "128 x 128 x 32 tiles on tensor cores" "128 x 64 x 32 tiles on tensor cores" \
    "64 x 64 x 32 tiles on tensor cores" "32 x 32 x 32 tiles on tensor cores" "runs of 8"
check sm_80 bf16 "on tensor cores"
check sm_80 f64 "64 x 64 x 8 tiles"
check sm_75 f16 "128 x 128 x 16 tiles, 2 stages" "32 x 32 x 16 tiles, 2 stages"

kernel huge 'local x = nn.input("x", "f16", { 1 << 20, 4096 })
nn.output("y", nn.matmul(nn.relu(x), nn.weight("w", "f16", { 4096, 64 })))'
ok "tensors of more than 2^31 elements build" "$NNCC" build huge.lua --target sm_80
ok "  with 64-bit indices" grep -q 'const int64_t i[0-9]' huge.cu
ok "  where they are needed" grep -q 'const int32_t i[0-9]' huge.cu

done_testing
