#!/bin/sh
# A CUDA library is right, or fails, whatever flags and stray files its build meets.
# shellcheck disable=SC2046,SC2086 # lists of words
. tests/command/common.sh
. "$project/tests/cuda.sh"
. "$project/tests/programs.sh"

spec=$project/tests/generated/arithmetic.lua
build() { "$NNCC" build "$spec" --target "$gpu_target" --no-validate "$@"; }
prepare build -o plain
fast="--use_fast_math --ftz true -prec-div=false"
(NVCC="$NVCC $fast" NVCC_PREPEND_FLAGS=$fast NVCC_APPEND_FLAGS=$fast CFLAGS="-Ofast -flto" \
    prepare build -o fast)
ptx() { strings "$1/libarithmetic.a" | grep -E '\.f(32|64)'; }
contains "the PTX divides exactly" "$(ptx plain)" div.rn.f32
contains "and keeps a difference apart from its product" "$(ptx plain)" sub.rn.f32
is "and no flag changes it" "$(ptx fast | cksum)" "$(ptx plain | cksum)"
run $NVCC --use_fast_math -fatbin plain/arithmetic.cu
contains "by hand, --use_fast_math stops" "$stderr" would_give_wrong_results
ok "but a build for debugging does not" $NVCC -G -fatbin plain/arithmetic.cu

cat >load.c <<'END'
#include <stdio.h>
#include "arithmetic.h"
int main(void) { return puts(nncc_status_text(arithmetic_query(NULL, 1))) < 0; }
END
ok "a library that is built with -flto links" compile_program load -Ifast load.c fast/libarithmetic.a

# The kernel's device code depends on `count`, but the names of its routines do not.
cat >twice.c <<'END'
#include <cuda.h>
#include <stdio.h>
#include "kernels.h"
int main(void) {
    CUcontext context;
    CUdeviceptr memory;
    if (cuInit(0) || cuDevicePrimaryCtxRetain(&context, 0) || cuCtxPushCurrent(context) ||
        cuMemAlloc(&memory, 64) || cuMemsetD8Async(memory, 0, 64, NULL))
        return 1;
    return printf("%d", twice(NULL, (float *)memory, (float *)memory + 8)) < 0;
}
END
for count in 4 8; do
    prepare "$NNCC" build "$project/tests/cuda/kernels.lua" --kernel twice -D count=$count \
        --target "$gpu_target" --emit source --no-validate -o $count
    (cd $count && prepare $NVCC $(sed -n 's/^ \*   nvcc //p' kernels.c))
done
status_with() {
    with_driver compile_program twice -I4 twice.c 4/kernels.c "$@" && ./twice
}
cp 4/kernels.fatbin .
is "its source links under -flto too" "$(status_with -flto)" 0
cp 8/kernels.fatbin .
is "another library's device code gives NNCC_ERROR_COMPILE" "$(status_with)" 8

done_testing
