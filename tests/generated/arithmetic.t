#!/bin/sh
# No flag of the C compiler's gives wrong results.
# shellcheck disable=SC2086 # lists of words
. tests/tap.sh
. tests/targets.sh
. tests/programs.sh

build() { "$NNCC" build tests/generated/arithmetic.lua --no-validate -o "$scratch" "$@"; }
prepare build --target generic --emit source
is_right() { compile_program check tests/generated/arithmetic.c "$@" && "$scratch/check"; }

# by_nncc CC CFLAGS TARGET
by_nncc() {
    (CC=$1 CFLAGS="$2 $warnings" build --target "$3" --emit shared) &&
        is_right "$scratch/libarithmetic.so" -Wl,-rpath,"$scratch"
}
compile() { "$@" $warnings -c "$scratch/arithmetic.c" -o "$scratch/arithmetic.o"; }
by_hand() { compile "$@" && is_right "$scratch/arithmetic.o"; }
stops() {
    run compile "$@"
    contains "by hand, $* stops" "$stderr" "would give wrong results"
}

parts="-fassociative-math -freciprocal-math -fno-signed-zeros -fno-trapping-math"
all="-ffast-math -funsafe-math-optimizations -ffinite-math-only $parts -ffp-contract=fast -Ofast"
compilers=$(for compiler in gcc clang; do if has_tools $compiler; then echo $compiler; fi; done)
for target in generic native; do
    for compiler in $compilers; do
        ok "$target is right with $compiler, whatever CFLAGS holds" \
            by_nncc $compiler "-march=native $all -fsingle-precision-constant" $target
        ok "and by hand in its own default mode" by_hand $compiler -O2 -march=native
        ok "and with -ffp-contract=fast" by_hand $compiler -std=c11 -O2 -march=native -ffp-contract=fast
    done
done
ok "flags may be in CC" by_nncc "$CC -Ofast -funsafe-math-optimizations" "" generic

if has_tools gcc; then
    for flag in -Ofast -funsafe-math-optimizations -ffinite-math-only -fsingle-precision-constant; do
        stops gcc -O2 $flag
    done
    if [ "$(uname -m)" = x86_64 ]; then
        ok "x87 arithmetic is not used" by_nncc gcc "-std=gnu11 -mfpmath=387" generic
        ok "nor by hand" by_hand gcc -O2 -mfpmath=387
    fi
fi
if has_tools clang; then
    for flag in -ffast-math -funsafe-math-optimizations -freciprocal-math -fno-signed-zeros \
        -fno-honor-nans -fno-honor-infinities; do
        stops clang -O2 $flag
    done
    ok "unoptimized, clang undoes them" by_hand clang -O0 $parts
fi

done_testing
