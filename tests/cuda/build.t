#!/bin/sh
# What `nncc build` makes for a GPU, and what it says when something is missing.
. tests/command/common.sh
. "$project/tests/cuda.sh"
. "$project/tests/programs.sh"

cp "$project/tests/cuda/kernels.lua" .

# shellcheck disable=SC2086 # a list of words
ok "our declarations of the driver and of NVRTC are the toolkit's" $NVCC -std=c++20 -c \
    -I"$project/compiler" -I"$project/runtime" -I"$project/include" "$project/tests/cuda/prototypes.cpp"

ok "a static library for two architectures" "$NNCC" build kernels.lua --target sm_90,sm_75 -o static
is "its files" "$(listing static)" "kernels.c kernels.cu kernels.h libkernels.a"
is "it has machine code for each" \
    "$(grep -aoE -- '-arch sm_[0-9]+' static/libkernels.a | sort -u | paste -s -d ' ' -)" \
    "-arch sm_75 -arch sm_90"
is "and PTX for each side of Ampere" \
    "$(grep -aoE '^\.target sm_[0-9]+' static/libkernels.a | sort -u | paste -s -d ' ' -)" \
    ".target sm_75 .target sm_90"
prepare "$NNCC" build kernels.lua --target sm_90,sm_75 -o again
ok "a second build gives the same bytes" diff -r static again

ok "a shared library" "$NNCC" build kernels.lua --target sm_80 --emit shared -o shared
is "it exports only its kernels' names" \
    "$(nm -D --defined-only shared/libkernels.so | awk '{ print $3 }' |
        sed 's/_[0-9a-f]\{16\}$//' | LC_ALL=C sort -u | paste -s -d ' ' -)" \
    "lookup lookup_kernel lookup_pack lookup_query twice twice_kernel twice_query"
is "and needs only the C library" \
    "$(readelf -d shared/libkernels.so | grep NEEDED | grep -cv 'lib[cm]\.so')" 0

cat >start.c <<'END'
#include "static/kernels.h"
int main(void) {
    float x[4] = {0}, y[4];
    return twice(NULL, NULL, y) != NNCC_ERROR_ARGUMENT || twice(NULL, x, y) != NNCC_ERROR_DEVICE ||
           twice_query(NULL, 1) != NNCC_ERROR_DEVICE;
}
END
prepare compile_program start start.c static/libkernels.a
ok "with no driver a program starts, and a call gives a status" without_driver ./start
exits "with no driver, verify fails" 3 without_driver "$NNCC" verify kernels.lua --target sm_80
contains "and says why" "$stderr" "error: there is no CUDA driver"

# simulated SETTING [OPTION...]
simulated() {
    setting=$1
    shift
    env LD_LIBRARY_PATH="$BUILD/gpusim:$PWD/shadows" "$setting" \
        "$NNCC" verify kernels.lua --kernel twice --target sm_80 "$@"
}
exits "with no GPU, it fails" 3 simulated GPUSIM_ARCH=none
contains "in the driver's words" "$stderr" "CUDA_ERROR_NO_DEVICE"
exits "and with too old a GPU" 3 simulated GPUSIM_ARCH=sm_75
contains "which it names" "$stderr" "is sm_75"

# An empty file is as good as none to the loader, which looks no further.
mkdir shadows
for builtins in "$toolkit"/lib64/libnvrtc-builtins.so.*; do : >"shadows/${builtins##*/}"; done
# shellcheck disable=SC2086 # a list of words
release=$($NVCC --version | sed -n 's/.*release \([0-9]*\).*/\1/p')
export NNCC_NVRTC="$toolkit/lib64/libnvrtc.so.$release"
ok "NVRTC works from a folder that the loader does not search" simulated GPUSIM_CUDA="$release" --nvrtc

older=$((release - 1))
exits "a driver that is older than nvcc fails" 3 simulated GPUSIM_CUDA=$older
contains "and is named as the cause" "$stderr" "the driver is for CUDA $older.0"
exits "as is one older than NVRTC, whatever the cache holds" 3 simulated GPUSIM_CUDA=$older --nvrtc
contains "with both releases" "$stderr" "from CUDA $release, but the driver is for CUDA $older"

exits "with no nvcc, build fails" 3 env NVCC=./absent "$NNCC" build kernels.lua --target sm_80 -o no
contains "and says what to do" "$stderr" "install the CUDA compiler, or name it in NVCC"
ok "source needs no nvcc" \
    env NVCC=./absent "$NNCC" build kernels.lua --target sm_80 --emit source -o source
recipe=$(sed -n 's/^ \*   nvcc //p' source/kernels.c)
ok "and compiles as its comment says, with no warning" sh -c \
    "cd source && $NVCC --Werror all-warnings $recipe && $CC -std=c11 $warnings -c kernels.c"
ok "--nvrtc needs no nvcc either" \
    env NVCC=./absent "$NNCC" build kernels.lua --target sm_80 --emit shared --nvrtc -o nvrtc
ok "inspect needs neither nvcc nor a driver" \
    without_driver env NVCC=./absent "$NNCC" inspect kernels.lua --target sm_80 --json
is "a kernel with nothing to report has no workspace" "$(field kernels.1.workspace_size)" 0

refuses 2 "--nvrtc needs --emit shared" build kernels.lua --target sm_80 --nvrtc
refuses 2 "--nvrtc is for CUDA targets" build kernels.lua --target generic --nvrtc --emit shared
refuses 2 "there is no target 'sm_70'" build kernels.lua --target sm_70
refuses 2 "there is no target 'sm_80,avx2'" build kernels.lua --target sm_80,avx2
kernel vast 'local x = nn.input("x", "f32", { 1 << 26, 1 << 26 }, { strides = { 0, 1 } })
nn.output("y", x:relu())'
refuses 1 "vast.lua:3: error: a step needs" build vast.lua --target sm_80
is "no temporary file is left" "$(listing temporary)" ""

done_testing
