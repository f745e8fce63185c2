#!/bin/sh
# Depthwise layers, poolings and gradients, with real AVX-512 instructions.
. tests/emulated/avx512.sh

for form in strips columns blocks patches; do
    ok "depthwise $form" verify_schedule $form tests/schedules/depthwise.lua --algorithm $form
done
ok "folded poolings" verify tests/schedules/pooled.lua
ok "filter gradients" verify_schedule winograd tests/schedules/filter_gradients.lua

done_testing
