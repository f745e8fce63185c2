#!/bin/sh
# Each form of a depthwise layer, with real AVX-512 instructions.
. tests/emulated/avx512.sh

for form in strips columns blocks; do
    ok $form verify_schedule $form tests/schedules/depthwise.lua --algorithm $form
done

done_testing
