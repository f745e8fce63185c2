#!/bin/sh
# The vector helpers that have code of their own for x86, with real AVX-512 instructions.
. tests/emulated/avx512.sh

# A compiler that applies the sed script $CHANGE to its source, and keeps the result.
cat >"$scratch/cc" <<END
#!/bin/sh
sed -i "\${CHANGE:-}" ./*.c && cat ./*.c >>"$scratch/compiled" && exec x86_64-linux-gnu-gcc "\$@"
END
chmod +x "$scratch/cc"
export EMULATED_CC="$scratch/cc"

for spec in tests/generated/helpers.lua tests/emulated/x86_helpers.lua; do
    ok "$spec under gcc" verify $spec
    EMULATED_CC='clang --target=x86_64-linux-gnu' ok "  and under clang" verify $spec
done
ok "masked rows" verify_schedule reduction tests/schedules/rows.lua --algorithm reduction
ok "joined groups" \
    verify_schedule 'joined groups' tests/schedules/groups.lua --algorithm 'joined groups'
ok "results that are transposed" verify tests/schedules/transposed.lua --algorithm direct --threads 3
ok "avx2's tiles, which have helpers of their own" \
    verify tests/schedules/cpu.lua --kernel odd_terms --target avx2
ok "and those of bytes" verify tests/quantized/products.lua -D seed=3 -D count=5 --target avx2
ok "and of half weights" verify tests/quantized/weights.lua -D 'types=f16 bf16' --target avx2
ok "random kernels" verify tests/property/random.lua -D seed=6 --threads 2

# The helpers whose sections for x86 hold assembly or a builtin.
helpers=$(awk '
    /^@@ / { names = $0 }
    names && /__asm__|__builtin_ia32/ { gsub(/[^ ]*\.|@@/, "", names); print names; names = "" }
' templates/cpu/isa/avx.c.in templates/cpu/isa/avx512.c.in templates/cpu/isa/avx2.c.in)
contains "the templates have helpers for x86" "$helpers" accumulate
for helper in $helpers; do
    name="[fiu][0-9]+x[0-9]+_$(echo "$helper" | sed 's/_N$/_[0-9]+/')"
    ok "those kernels use $helper" grep -qE "^NNCC_INLINE .* $name\(" "$scratch/compiled"
done

# broken SCRIPT: verifies a kernel whose source is changed by that sed script.
broken() { CHANGE=$1 verify tests/generated/helpers.lua --kernel f32_23_beside_f32; }
rejects "a helper with a wrong instruction is noticed" "checks failed" broken 's/"vmaxps/"vminps/'
exits "and so is one that reads past a tensor" 3 broken 's/%{%2%}%{z%}//'
contains "  by its fault" "$stderr" "Bochs"

done_testing
