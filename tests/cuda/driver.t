#!/bin/sh
# How nncc meets the driver and NVRTC: their failures, their versions, several GPUs, and events.
# shellcheck disable=SC2086 # lists of words
. tests/command/common.sh
. "$project/tests/cuda.sh"
. "$project/tests/programs.sh"

# The simulator serves even where there is a GPU, since it can be made to fail.
export LD_LIBRARY_PATH="$BUILD/gpusim:$toolkit/lib64"
here=$project/tests/cuda/driver
cp "$project/tests/cuda/kernels.lua" .
twice="kernels.lua --kernel twice --no-validate"
release=$($NVCC --version | sed -n 's/.*release \([0-9.]*\),.*/\1/p')
major=${release%.*} minor=${release#*.}

prepare with_driver compile_program call -I"$project/include" "$here/call.c" \
    "$BUILD/lib/libnncc.a" -ljansson -fopenmp
prepare "$NNCC" build $twice --target sm_80 --emit shared -o nvcc
library=nvcc/libkernels.so

# Failures

run ./call $library 0 direct wild
contains "a session's failure has the driver's name" "$stdout" "7 kernel 'twice' (sm_80): cannot \
finish the work on the GPU: the CUDA driver gave CUDA_ERROR_ILLEGAL_ADDRESS (700, an illegal memory"
contains "a direct call's has its code, and names the launch" "$stdout" "7 400 cannot launch nncc_"
contains "  and the code" "$stdout" CUDA_ERROR_INVALID_HANDLE

perl -0777 -pe 's/\bret;/rot;/' $library >unknown.so
run ./call unknown.so 0
contains "PTX that does not compile is unsupported" "$stdout" \
    "4 kernel 'twice' (sm_80): cannot load the device code for sm_80: the CUDA driver gave \
CUDA_ERROR_INVALID_PTX"
contains "  and the JIT's log follows" "$(echo "$stdout" | sed -n 2p)" "'rot'"

cat >spoiling_nvcc <<END
#!/bin/sh
$NVCC "\$@" && perl -0777 -pi -e 's/\bret;/rot;/' kernels.fatbin
END
chmod +x spoiling_nvcc
exits "a command fails on it" 3 env NVCC=./spoiling_nvcc "$NNCC" verify $twice --target sm_80
own=$(echo "$stderr" | grep -v '^gpusim')
contains "  with the name" "$own" CUDA_ERROR_INVALID_PTX
contains "  and the log" "$own" "'rot'"

run env GPUSIM_ARCH=sm_75 ./call $library 0
contains "too old a GPU is named so" "$stdout" "gave CUDA_ERROR_NO_BINARY_FOR_GPU"

# Minor releases

perl -0777 -pe 's/(\.version \d\.)(\d)/$1 . ($2 + 1)/e' $library >later.so
run env GPUSIM_ARCH=sm_86 ./call later.so 0
is "machine code may come from a later minor release than the driver" "$stdout" "0 8"
run env GPUSIM_ARCH=sm_90 ./call $library 0
is "a later GPU takes the PTX" "$stdout" "0 8"
run env GPUSIM_ARCH=sm_90 ./call later.so 0
contains "but not a later minor release's" "$stdout" CUDA_ERROR_UNSUPPORTED_PTX_VERSION
contains "  and the driver's is named" "$stdout" "the driver is for CUDA $release"
run env GPUSIM_ARCH=sm_90 GPUSIM_CUDA="$major.$((minor + 2))" ./call later.so 0
is "  until the driver is upgraded" "$stdout" "0 8"

# NVRTC

prepare "$NNCC" build $twice --target sm_75 --emit shared --nvrtc -o source
library=source/libkernels.so
# The architectures of the PTX in the cache, which this then empties.
compiled() {
    cat "$NNCC_CACHE"/*.image | grep -aoE '^\.target sm_[0-9]+' | cut -c 9- | sort | paste -s -d ' ' -
    rm "$NNCC_CACHE"/*.image
}

run env GPUSIM_ARCH=sm_90,sm_75,sm_90 ./call $library 1 0 2
is "one module runs on GPUs of two kinds" "$(echo "$stdout" | xargs)" "0 8 0 8 0 8"
is "  with code for each" "$(compiled)" "sm_75 sm_90"
prepare "$NNCC" build $twice --target sm_80 --emit shared --nvrtc -o ampere
run env GPUSIM_ARCH=sm_80,sm_75 ./call ampere/libkernels.so 1 0
is "  and refuses only the one that is too old" "$stdout" \
    "4 kernel 'twice' (sm_80): the module is for sm_80 and up, but gpusim sm_75 (a simulator) is sm_75
0 8"
rm "$NNCC_CACHE"/*.image

prepare $CC -shared -fPIC -DMAJOR="$major" -DMINOR="$minor" -isystem "$toolkit/include" \
    "$here/other_nvrtc.c" -L"$toolkit/lib64" -Wl,--no-as-needed -lnvrtc -o other_nvrtc.so
other() { run env NNCC_NVRTC=./other_nvrtc.so GPUSIM_ARCH=sm_90 "$@" ./call $library 0; }
other OTHER_NEWEST=86
is "an NVRTC that does not know the GPU serves" "$stdout" "0 8"
other NNCC_NVRTC=./absent
is "  and with no NVRTC, so does the cache" "$stdout" "0 8"
other OTHER_MINOR=1
is "a later NVRTC may be ahead of the driver by a minor release" "$stdout" "0 8"
is "  and compiles again, where the other took the newest that it knew" "$(compiled)" "sm_86 sm_90"
other OTHER_MINOR=1 OTHER_NEWEST=86
contains "  but it may not be, if it can give only PTX" "$stderr" \
    "NVRTC $major.$((minor + 1)) has no machine code for sm_90, and no PTX that a driver for CUDA $release"

# Scalars

cat >scalars.lua <<'END'
nn.kernel("many", function()
  local y = nn.input("x", "f32", { 4 })
  for i = 1, 1100 do
    local scalar = nn.scalar("s" .. i, i % 3 == 0 and "f64" or "f32")
    if i % 367 < 2 or i == 1100 then nn.output("y" .. i, y * scalar:cast("f32")) end
  end
end)
nn.kernel("few", function() nn.output("y", nn.input("x", "f32", { 4 }) * nn.scalar("s", "f32")) end)
END
ok "1,100 scalars reach their steps" "$NNCC" verify scalars.lua --target sm_80 --nvrtc --no-validate
ok "  in launches of at most 4,096 bytes of parameters" \
    test "$(cat "$NNCC_CACHE"/*.image | grep -ac '^.\.param .u64 nncc_begin_param')" -le 512

# Events

# Here every launch counts for a second. A call has one more than its steps, for the scalar.
kernel looped 'local x, start = nn.input("x", "f32", { 50, 4 }), nn.input("start", "f32", { 4 })
local scanned = nn.scan({ start }, { x }, function(states, items)
  return { nn.tanh(states[1] * items[1]) }
end)
nn.output("y", scanned.states[1] * nn.scalar("gain", "f32"))'
export GPUSIM_LAUNCH_MS=1000
ok "bench" "$NNCC" bench looped.lua --target sm_80 --nvrtc --no-validate --json
steps=$(field 'kernels.0.steps.*.seconds' | tr -d '[]' | tr , '\n')
is "  times steps by events, and adds up a loop's" "$(echo "$steps" | sort -nu | xargs)" "1 50"
is "  and times the call by them too" "$(field kernels.0.seconds)" \
    "$(echo "$steps" | awk '{ sum += $1 } END { print sum + 1 }')"

kernel product 'local x, w = nn.input("x", "f32", { 4, 64 }), nn.input("w", "f32", { 64, 8 })
nn.output("y", nn.matmul(x, w))'
ok "tune" "$NNCC" tune product.lua --target sm_80 --nvrtc --no-validate --budget 1 --tuning found
ok "  times by events as well" grep -qE 'ns=[12]00000000[0-9] ' found

# The tests' own target

mkdir tools
# shellcheck disable=SC2016 # for the other shell
target_for() {
    printf '#!/bin/sh\necho %s\n' "$1" >tools/nvidia-smi && chmod +x tools/nvidia-smi
    PATH=$PWD/tools:$PATH sh -c '. "$0" && echo "$gpu_target"' "$project/tests/cuda.sh"
}
is "the tests build for a GPU's own architecture" "$(target_for 9.0) $(target_for 12.0)" "sm_90 sm_120"
is "  and for the simulator's if the GPU is too old" "$(target_for 7.0)" sm_80

done_testing
