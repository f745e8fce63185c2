#!/bin/sh
# The schedules that the planner picks for itself, with real AVX-512 instructions.
. tests/emulated/avx512.sh

ok "convolutions and transpositions" verify tests/schedules/cpu.lua
ok "folded poolings" verify tests/schedules/pooled.lua
ok "matrix products and gradients" verify tests/tuning/products.lua --threads 3

done_testing
