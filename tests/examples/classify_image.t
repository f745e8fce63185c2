#!/bin/sh
# examples/classify_image, with a stand-in for the network: its first three classes are the colours.
. tests/tap.sh

echo '#include <stb/stb_image.h>' | $CC -E - >/dev/null 2>&1 || skip_all "libstb-dev is missing"

"$BUILD/tests/onnx/write" >"$scratch/resnet18.onnx" <<'END'
input image f32[1,3,224,224]
const pads i64[4] 0 0 0 997
const low f32[] -99
GlobalAveragePool image > means
Flatten means > row
Pad row,pads,low > logits
want logits f32[]
END
{ printf 'red\ngreen\nblue\n' && seq 997; } >"$scratch/labels"
ok "the model compiles" "$NNCC" build "$scratch/resnet18.onnx" -o "$scratch"
# shellcheck disable=SC2086 # lists of words
ok "the program links" $CC -std=c11 -Wall -Wextra -Werror ${VARIANT_FLAGS:-} -I"$scratch" \
    examples/classify_image/main.c "$scratch/libresnet18.a" -lstb -lm -o "$scratch/classify"

# Five pixels in a row, of which the crop keeps only green.
printf 'P6 5 1 255 \377\0\0\0\200\0\0\200\0\0\200\0\377\0\0' >"$scratch/green.ppm"
ok "it runs" "$scratch/classify" "$scratch/labels" "$scratch/green.ppm"
# The softmax of (0 - 0.485) / 0.229, (128 / 255 - 0.456) / 0.224 and (0 - 0.406) / 0.225.
is "the middle of the image is normalized and ranked" "$(echo "$stdout" | sed -n 2,4p | xargs)" \
    "81.2% green 10.9% blue 8.0% red"
exits "a file that is no image" 1 "$scratch/classify" "$scratch/labels" "$scratch/labels"
contains "is named" "$stderr" "labels: error: "

done_testing
