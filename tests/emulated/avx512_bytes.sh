#!/bin/sh
# Products of bytes, with real AVX-512 instructions.
. tests/emulated/avx512.sh

ok "sums are exact" verify tests/quantized/products.lua -D seed=21 -D count=10
ok "narrow weights are right" verify tests/quantized/weights.lua -D rows=77 -D depth=200 -D 'types=bf16 nibbles'
export EMULATED_DOTS=1
ok "and so they are with VNNI" \
    verify tests/quantized/products.lua -D seed=22 -D count=10 --target avx512_vnni
ok "a network is right" verify tests/quantized/network.lua --target avx512_vnni

done_testing
