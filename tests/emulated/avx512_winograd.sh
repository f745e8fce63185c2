#!/bin/sh
# Winograd's algorithm, with real AVX-512 instructions.
. tests/emulated/avx512.sh

ok "each tile size" verify_schedule winograd6 tests/generated/winograd.lua
ok "other windows, and plain filters" \
    verify_schedule 'plain filters' tests/generated/winograd_windows.lua --algorithm 'plain filters'
ok "outliers" verify_schedule winograd tests/generated/winograd_guard.lua --algorithm winograd
ok "filter gradients" verify_schedule winograd tests/schedules/filter_gradients.lua

done_testing
