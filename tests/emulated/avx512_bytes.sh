#!/bin/sh
# Products of bytes, with real AVX-512 instructions.
. tests/emulated/avx512.sh

ok "sums are exact" verify tests/quantized/products.lua -D seed=21 -D count=10
export EMULATED_DOTS=1
ok "and so they are with VNNI" \
    verify tests/quantized/products.lua -D seed=22 -D count=10 --target avx512_vnni
ok "a network is right" verify tests/quantized/network.lua --target avx512_vnni

done_testing
