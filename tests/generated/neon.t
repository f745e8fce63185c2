#!/bin/sh
# The neon target, cross-compiled and run under qemu. For more of it:
#     NNCC=build/emulated/nncc TARGETS=neon tests/property/property.t
. tests/tap.sh
. tests/targets.sh
. tests/programs.sh

needs_tools aarch64-linux-gnu-gcc qemu-aarch64
emulated=$BUILD/emulated/nncc
cross=aarch64-linux-gnu-gcc
export CFLAGS="-Wpedantic $warnings"

build() { "$NNCC" build tests/generated/calls.lua --target neon -o "$scratch"; }
CC=$cross AR=aarch64-linux-gnu-ar prepare build
CC=$cross VARIANT_FLAGS=-static prepare compile_program calls tests/generated/calls.c \
    "$scratch/libcalls.a"
ok "the calls keep their promises" qemu-aarch64 "$scratch/calls"
if [ "$(uname -m)" != aarch64 ]; then
    exits "the host's compiler cannot build it" 3 build
    contains "and the error says what can" "$stderr" "CC can name a cross compiler"
fi

ok "the helpers are right under gcc" "$emulated" verify tests/generated/helpers.lua
if has_tools clang; then
    ok "and under clang" env EMULATED_CC="clang --target=aarch64-linux-gnu" \
        "$emulated" verify tests/generated/helpers.lua
else
    skip "and under clang" "not installed"
fi
ok "so is Winograd's algorithm" "$emulated" verify specs/convolution.lua --threads 3 \
    -D channels=19 -D size=11x13 -D algorithm=winograd4
ok "so are masked rows" "$emulated" verify tests/schedules/rows.lua --algorithm reduction
ok "and so are random kernels" "$emulated" verify tests/property/random.lua -D seed=6 --threads 2

done_testing
