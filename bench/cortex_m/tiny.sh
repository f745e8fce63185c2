#!/bin/sh
# Usage: bench/cortex_m/tiny.sh NNCC TINY [KEYWORDS]
# Prints a table of MLPerf Tiny's models on qemu's Cortex-M4, and fails if a result is wrong. No
# figure depends on the machine that runs it. The folder TINY has the four int8 models, and KEYWORDS
# has keyword_spotting.lua, in f32. Beside each model are its inputs, NAME.in.safetensors, and its
# results, NAME.want.safetensors. SAMPLES limits how many are checked.
# shellcheck disable=SC2046,SC2086 # lists of words
set -eu
nncc=$1 tiny=${2:?name the folder of the models} keywords=${3:-}
core="-mcpu=cortex-m4 -mfloat-abi=hard" board=examples/firmware
export CC=arm-none-eabi-gcc AR=arm-none-eabi-ar
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# measure SPEC OPTION...: sets $instructions, $flash and $ram.
measure() {
    CFLAGS="$core ${flags:-}" "$nncc" build "$@" $(tools/one_sample.sh "$nncc" "$1") --name model -o "$scratch"
    kernel=$(sed -n 's/^#define NNCC_HAS_KERNEL_//p' "$scratch/model.h")
    $CC -std=c11 -O2 $core --specs=rdimon.specs -T $board/board.ld -I$board -I"$scratch" \
        -DKERNEL="${kernel}_kernel" $board/board.c bench/cortex_m/firmware.c "$scratch/libmodel.a" \
        -lm -o "$scratch/firmware"
    ln -sf "$(realpath "${1%.*}.in.safetensors")" "$scratch/inputs"
    ln -sf "$(realpath "${1%.*}.want.safetensors")" "$scratch/results"
    counts=$(cd "$scratch" && qemu-system-arm -M mps2-an386 -display none -semihosting \
        -icount shift=0 -kernel firmware -append "inputs results ${SAMPLES:-40}" </dev/null)
    instructions=${counts% *} ram=${counts#* }
    # The library alone, with all that it takes from the C library.
    $CC $core -nostartfiles -Wl,--gc-sections,-e,"$kernel",-u,"$kernel" "$scratch/libmodel.a" -lm \
        -o "$scratch/alone"
    flash=$(arm-none-eabi-size "$scratch/alone" | awk 'NR == 2 { print $1 + $2 }')
}

row() { printf '%-22s %12s %8s %8s %12s %8s %10s\n' "$@"; }
row model instructions flash RAM CMSIS-NN flash TFLM-arena

# The peers were measured once, on the same board: CMSIS-NN at its commit 99f736a6, with -Ofast.
while read -r model peers; do
    measure "$tiny/$model.onnx" --target cortex_m
    row "$model" "$instructions" "$flash" "$ram" $peers
done <<'END'
keywords 7840000 55000 24300
images 29900000 106000 56000
wake_words 24700000 298000 103700
anomaly 580000 278000 4000
END

# The limit leaves room in 64 kB for the image and the two scores.
measure "$tiny/wake_words.onnx" --target cortex_m --workspace-limit $((64000 - 96 * 96 * 3 - 2))
row wake_words/limited "$instructions" "$flash" "$ram"

[ "$keywords" ] || exit 0
while read -r target flags; do
    measure "$keywords/keyword_spotting.lua" -D batch=1 --target "$target"
    row "f32/$target$flags" "$instructions" "$flash" "$ram"
done <<'END'
cortex_m
generic
generic -O3
END
