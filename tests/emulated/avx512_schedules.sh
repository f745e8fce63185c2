#!/bin/sh
# The schedules of convolutions and matrix products, with real AVX-512 instructions.
. tests/emulated/avx512.sh

ok "the less common schedules" verify tests/schedules/cpu.lua
ok "Winograd's tile sizes" verify_schedule winograd6 tests/generated/winograd.lua
ok "its other windows, and plain filters" \
    verify_schedule 'plain filters' tests/generated/winograd_windows.lua --algorithm 'plain filters'

done_testing
