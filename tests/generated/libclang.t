#!/bin/sh
# nncc is compiled with the header of one libclang, and may load any other.
. tests/tap.sh

libraries=$(for folder in /usr/lib/llvm-*; do
    ls "$folder"/lib/clang/*/include/stddef.h >/dev/null && ls "$folder"/lib/libclang-*.so.1
done 2>/dev/null)
if [ "$(echo "$libraries" | wc -l)" -lt 2 ]; then
    [ "${CI:-}" = true ] || skip_all "it needs two versions; tools/setup.sh libclang installs them"
    echo "Bail out! CI must have two versions of libclang"
    exit 1
fi

for library in $libraries; do
    export NNCC_LIBCLANG="$library"
    ok "${library##*/} finds each broken rule" "$BUILD/tests/unit/toolchain_validate"
    for target in avx512,avx2,generic neon sm_80; do
        ok "and accepts the code for $target" \
            "$NNCC" build tests/generated/calls.lua --target $target --emit source -o "$scratch"
    done
done

done_testing
