#!/bin/sh
# A long chain needs little stack, since nothing recurses along it, and memory in proportion.
. tests/tap.sh
. tests/limits/chains.sh

# shellcheck disable=SC3045 # every shell in use has it
on_small_stack() { (ulimit -s 1024 && exec "$@" >/dev/null); }
# A sanitizer's frames are several times as large.
case ${VARIANT_FLAGS:-} in *-fsanitize*) skip_all "the stack is not the release's" ;; esac

# shellcheck disable=SC2046 # lists of words
for kind in $chain_kinds; do
    case $kind in pointwise | views) length=20000 ;; *) length=2000 ;; esac
    ok "$kind: $length operators become source" on_small_stack \
        "$NNCC" build $(chain "$kind" $length "$scratch") --emit source --no-validate -o "$scratch"
    [ "$kind" = imported ] && continue
    ok "$kind: a gradient is inspected" on_small_stack \
        "$NNCC" inspect $(chain "$kind" 1000 "$scratch") -D gradient=true
done

# Memory grows with the length, so 20,000 then fit in 2 GB.
# shellcheck disable=SC3045 # as above
in_200_megabytes() { (ulimit -v 200000 && exec "$@"); }
# shellcheck disable=SC2046 # lists of words
for kind in convolutions recurrent; do
    ok "$kind: the gradient of 2000 operators becomes source in 200 MB" in_200_megabytes \
        "$NNCC" build $(chain $kind 2000) -D gradient=true --emit source --no-validate -o "$scratch"
done

# shellcheck disable=SC2046 # a list of words
ok "a kernel with 300 weights compiles with no warning" env CFLAGS='-Wall -Wextra -Wpedantic -Werror' \
    "$NNCC" build $(chain convolutions 600) --target generic -o "$scratch"
contains "and the compiler is spared its entry points" "$(cat "$scratch/chains.c")" "optimize(0)"

done_testing
