#!/bin/sh
# A generic library on a Cortex-M, which has no operating system, and whose size_t has 32 bits.
. tests/tap.sh
. tests/targets.sh
. tests/programs.sh

needs_tools arm-none-eabi-gcc qemu-arm
export CC=arm-none-eabi-gcc AR=arm-none-eabi-ar
VARIANT_FLAGS=
build() { CFLAGS="$cpu -fno-pic -Wpedantic $warnings" "$NNCC" build --target generic "$@"; }

# calls.lua has more constants than other targets would print as arrays.
cpu=-mcpu=cortex-m0
ok "large constants build for a Cortex-M0" build tests/generated/calls.lua -o "$scratch"
link() { compile_program calls --specs=rdimon.specs tests/generated/calls.c "$scratch/libcalls.a" "$@"; }
ok "and link with no system" link $cpu
# qemu-arm cannot serve a Cortex-M's semihosting, so the same library runs in a Cortex-A's program.
prepare link -march=armv7-a -mthumb -Wl,--no-warn-mismatch
ok "and the calls keep their promises" qemu-arm "$scratch/calls"

cpu="-mcpu=cortex-m4 -mfloat-abi=hard"
ok "random kernels build for a Cortex-M4" build tests/property/random.lua -D seed=7 -o "$scratch"

echo 'nn.kernel("huge", function() nn.output("y", -nn.input("x", "f32", { 1 << 30 })) end)' \
    >"$scratch/huge.lua"
exits "a tensor beyond the address space is refused" 3 build "$scratch/huge.lua" -o "$scratch"
contains "with its size" "$stderr" "huge needs a buffer of 4294967296 bytes"

done_testing
