#!/bin/sh
# examples/train_fashion_mnist with its default settings, on the real data.
. tests/tap.sh
. tests/programs.sh

prepare make_example train_fashion_mnist

for threads in 1 2; do
    ok "it trains with --threads $threads" \
        "$scratch/examples/train_fashion_mnist/train_fashion_mnist" --threads $threads \
        --output "$scratch/$threads.safetensors"
    correct=$(echo "$stdout" | sed -n 's/^test accuracy .* (\([0-9]*\) of 10000)$/\1/p')
    echo "# --threads $threads: $correct of 10000 test images are right" >&2
    ok "and gets at least 89% of the test images right" test "$correct" -ge 8900
done
ok "both runs save the same bits" cmp "$scratch/1.safetensors" "$scratch/2.safetensors"

done_testing
