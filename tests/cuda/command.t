#!/bin/sh
# run, verify and bench on the device.
. tests/command/common.sh
. "$project/tests/cuda.sh"

cp "$project/tests/cuda/kernels.lua" .
tensors given rows f32 4 "1, 2, 3, 4" gain f32 "" 2 shift f64 "" 0.5
tensors valid index i32 4 "3, 0, 0, 2"
tensors beyond index i32 4 "3, 0, 4, 2"
tensors wanted y f32 4 "88.5, 22.5, 22.5, 66.5"
lookup="run kernels.lua --kernel lookup --target $gpu_target --in given --out got"

# shellcheck disable=SC2086 # a list of words
{
    ok "a run" "$NNCC" $lookup --in valid
    ok "gives the right values" cmp got wanted
    refuses 1 "kernels.lua:8: error: gather: an index or label is out of range" $lookup --in beyond

    rm got
    exits "NVRTC must be there" 3 env NNCC_NVRTC=./absent "$NNCC" $lookup --in valid --nvrtc
    contains "and the message says so" "$stderr" "without NVRTC"
    ok "a run through NVRTC, with no nvcc" env NVCC=./absent "$NNCC" $lookup --in valid --nvrtc
    ok "gives the same" cmp got wanted
    ok "then the cache serves" env NNCC_NVRTC=./absent "$NNCC" $lookup --in valid --nvrtc
    for image in "$NNCC_CACHE"/*.image; do echo damage >>"$image"; done
    exits "unless it is damaged" 3 env NNCC_NVRTC=./absent "$NNCC" $lookup --in valid --nvrtc
    ok "which means compiling again" "$NNCC" $lookup --in valid --nvrtc
    run "$NNCC" cache clear
    is "clearing the cache takes device code too" "$status$(listing "$NNCC_CACHE")" 0
}

kernel spoiled 'local y = nn.softmax(nn.input("y", "f32", { 4 }))
nn.output("z", nn.log(y - 2))'
refuses 1 "a step made a NaN or an infinity" \
    run spoiled.lua --target "$gpu_target" --in wanted --out got --check-finite
contains "and its line is named" "$stderr" "spoiled.lua:3"

kernel large 'local values = {}
for i = 1, 5000 do values[i] = i end
local state = nn.inout("state", "f32", { 5000 })
nn.update(state, state + nn.constant("f32", { 5000 }, values))'
ok "verify, with an inout and constants from a file" "$NNCC" verify large.lua --target "$gpu_target"
ok "verify, with a loop" "$NNCC" verify "$project/specs/recurrent.lua" --target "$gpu_target" \
    -D inputs=3 -D hidden=4 -D steps=5

# A stand-in for nvcc puts a statement at the start of the step's kernel.
cat >spoiling_nvcc <<END
#!/bin/sh
perl -0pi -e 's/(nncc_\w+_0\(.*?\) \{)/\$1 \$ENV{STATEMENT};/s' kernels.cu && exec $NVCC "\$@"
END
chmod +x spoiling_nvcc
tensors input x f32 4 "1, 2, 3, 4"
while read -r statement cause; do
    rejects "a kernel with $statement fails" "the kernel wrote to $cause" \
        env NVCC=./spoiling_nvcc STATEMENT="if (!threadIdx.x) $statement" \
        "$NNCC" run kernels.lua --kernel twice --target "$gpu_target" --in input --out got
done <<'END'
out0[4]=0 byte 1 past the end of 'y'
out0[-1]=0 byte 4 before the start of 'y'
((float*)in0)[-1]=0 'x', which it may only read
END

ok "bench" "$NNCC" bench kernels.lua --kernel twice --target "$gpu_target" --json
contains "names the device beside its times" "$stdout" '"device": "'
is "and has a row for the step" "$(field 'kernels.0.steps.#')" 1

done_testing
