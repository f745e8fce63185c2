#!/bin/sh
# examples/streaming_audio gives one signal, however that is split into blocks.
. tests/tap.sh
. tests/programs.sh

source=examples/streaming_audio built=$scratch/examples/streaming_audio
prepare make_example streaming_audio
prepare "$NNCC" build $source/effect.lua -D samples=1000 --name whole --prefix whole_ -o "$scratch"
prepare compile_program splits -I$source -I"$built" tests/examples/splits.c $source/stream.c \
    "$built/libeffect.a" "$scratch/libwhole.a"

ok "the kernel agrees with the reference" "$NNCC" verify $source/effect.lua -D samples=1..512
for size in 1 2 3 4 15 16 17 64 255 256 341 512 513 1000; do
    ok "blocks of $size give what one long call gives" "$scratch/splits" $size
done
ok "so do blocks of changing sizes, empty ones among them" "$scratch/splits" 1 0 300 7 64 0 2 129
ok "and 50 random splits" "$scratch/splits" random
exits "but not blocks that each start from silence" 1 "$scratch/splits" forgetful

head -c 4004 /dev/zero >"$scratch/silence"
"$built/streaming_audio" <"$scratch/silence" >"$scratch/filtered"
ok "the program passes silence through, a short last block too" \
    cmp "$scratch/silence" "$scratch/filtered"

done_testing
