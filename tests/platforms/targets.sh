#!/bin/sh
# Each kind of kernel on the targets for small processors and for WebAssembly, against the evaluator.
# TARGETS picks among them. For more, NNCC=build/emulated/nncc-wasm TARGETS=wasm runs the tests of
# tests/property, for example.
. tests/tap.sh
. tests/targets.sh
. tests/programs.sh

: "${TARGETS:=sse4 neon32 cortex_m wasm}"
needs_tools arm-linux-gnueabihf-gcc qemu-arm clang wasm-ld node
export CFLAGS="-O1 -Wpedantic $warnings"

# verify DESCRIPTION SPEC OPTION...
verify() {
    description=$1
    shift
    ok "$target: $description" "$nncc" verify "$@" --target "$target"
}

seed=0
for target in $TARGETS; do
    nncc=$BUILD/emulated/nncc-$target seed=$((seed + 1))
    [ "$target" != sse4 ] || nncc=$NNCC
    verify "the helpers" tests/generated/helpers.lua
    verify "unfused sums and long indices" tests/platforms/pitfalls.lua
    CFLAGS="$CFLAGS -O0" verify "attention" tests/attention/forms.lua -D queries=21 -D keys=70
    CFLAGS="$CFLAGS -O0" verify "its caches" tests/attention/caches.lua -D tokens=1..9 -D past=0..50
    verify "sums of bytes" tests/quantized/products.lua -D seed=$seed -D count=6 --threads 3
    verify "pairs of taps" tests/platforms/depthwise.lua --algorithm "axis 1"
    verify "a frame of bytes" tests/onnx/frames.lua -D batch=2
    verify "a quantized network" tests/quantized/network.lua --kernel network
    verify "ranged sizes" tests/property/ranged.lua -D seed=$seed -D n=1..37 -D m=1..5 -D k=0..9
    verify "narrow weights" tests/quantized/weights.lua -D types=nibbles --round-activations
    [ "$target" != cortex_m ] || continue
    verify "Winograd's algorithm" specs/convolution.lua -D channels=19 -D size=11x13 -D algorithm=winograd4
done

run "$NNCC" build tests/platforms/depthwise.lua --target cortex_m --emit source --no-validate -o "$scratch"
ok "cortex_m: depthwise layers multiply pairs" grep -q smlad "$scratch/depthwise.c"

ok "neon32: a list under clang" env EMULATED_CC='clang --target=arm-linux-gnueabihf' \
    "$BUILD/emulated/nncc-neon32" verify tests/quantized/network.lua --kernel network --target neon32,generic

unset CFLAGS
ok "sse4: the activations are accurate" env TARGETS=sse4 tests/accuracy/accuracy.t 16411
ok "neon32: and so are they there, but for subnormal numbers" env TARGETS=neon32 \
    CC='arm-linux-gnueabihf-gcc -DFLUSHES_SUBNORMALS' EMULATOR='qemu-arm -L /usr/arm-linux-gnueabihf' \
    tests/accuracy/accuracy.t 262147

done_testing
