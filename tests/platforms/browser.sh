#!/bin/sh
# examples/browser, in headless Chromium.
. tests/tap.sh
. tests/targets.sh
. tests/programs.sh

needs_tools clang wasm-ld node chromium-headless-shell

# The logits of this model are the means of the three channels.
"$BUILD/tests/onnx/write" >"$scratch/colours.onnx" <<'END'
input x f32[batch=1,3,12,10]
const w f32[3,3,1,1] 1 0 0 0 1 0 0 0 1
Conv x,w > mixed
GlobalAveragePool mixed > y
want y f32[]
END
printf 'red\r\ngreen\r\n<b>blue\r\n' >"$scratch/my labels.txt"
ok "the page builds" make --silent --old-file="$NNCC" NNCC="$NNCC" BUILD="$scratch" browser \
    MODEL="$scratch/colours.onnx" LABELS="$scratch/my labels.txt"

# write_image NAME BLUE GREEN RED: a BMP file of 4 by 2 such pixels.
write_image() {
    image=$scratch/$1
    shift
    perl -e 'print pack("A2 V3 V3 v2 V6", "BM", 78, 0, 54, 40, 4, 2, 1, 24, (0) x 6), pack("C3", @ARGV) x 8' \
        "$@" >"$image"
}
write_image red.bmp 0 0 255
write_image navy.bmp 128 0 0
echo 'no image' >"$scratch/text.png"

ok "a visitor picks three files" node tests/platforms/visitor.mjs "$scratch/examples/browser" \
    "$scratch/red.bmp" "$scratch/text.png" "$scratch/navy.bmp"
line() { echo "$stdout" | sed -n "$1p"; }
# These are the softmax of the normalized pixels.
is "the first is red" "$(line 1)" "red: 97.0%"
contains "the second is refused" "$(line 2)" "Cannot classify text.png"
is "and the third is blue, with its label as text" "$(line 3)" "<b>blue: 85.9%"

done_testing
