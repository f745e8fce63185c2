#!/bin/sh
# libnncc.a and libnncc.so, as a host program meets them.
. tests/tap.sh

public=$(grep -o 'nncc_[a-z_]*(' include/nncc/runtime.h | tr -d '(' | sort)
exported() { nm --defined-only "$@" | awk '$3 ~ /^[a-z]/ { print $3 }' | sort; }
is "libnncc.so exports just the public names" "$(exported -D "$BUILD/lib/libnncc.so")" "$public"
is "and so does libnncc.a" "$(exported -g "$BUILD/lib/libnncc.a")" "$public"

if [ -z "${VARIANT_FLAGS:-}" ]; then
    strip -o "$scratch/stripped.so" "$BUILD/lib/libnncc.so"
    ok "stripped, libnncc.so is under 100 KB" test "$(wc -c <"$scratch/stripped.so")" -lt 100000
else
    skip "stripped, libnncc.so is under 100 KB" "this build is instrumented"
fi

imported=$(nm -D --undefined-only "$BUILD/lib/libnncc.so" | awk '{ sub(/@.*/, "", $2); print $2 }')
is "it uses no Lua, libclang or shell, and nothing that ends the process or prints" "$(
    echo "$imported" |
        grep -Ex 'lua.*|clang_.*|system|popen|_?exit|abort|__assert_fail|stdout|stderr|printf|puts'
)" ""

cat >"$scratch/host.c" <<'END'
#include <nncc/runtime.h>
#include <stdio.h>
int read_file, set_error, last_error; /* names that the runtime uses inside */
int main(void) {
    nncc_module *module;
    const nncc_status status = nncc_module_open("absent.so", &module);
    return puts(nncc_last_error()) < 0 || status != NNCC_ERROR_ARGUMENT;
}
END

# shellcheck disable=SC2086 # lists of words
link_and_run() {
    $CC -std=c11 -Wall -Wextra -Wpedantic -Werror ${VARIANT_FLAGS:-} -Iinclude "$scratch/host.c" \
        "$@" -o "$scratch/host" && LD_LIBRARY_PATH=$BUILD/lib "$scratch/host"
}

ok "a host links statically" link_and_run "$BUILD/lib/libnncc.a" -ljansson -ldl -pthread
contains "and reads the runtime's error" "$stdout" "cannot open 'absent.so'"
ok "the flags of 0.1.0 still link" link_and_run "$BUILD/lib/libnncc.a" -ljansson -ldl -fopenmp
ok "a host links dynamically" link_and_run -L"$BUILD/lib" -lnncc
contains "and reads the runtime's error" "$stdout" "cannot open 'absent.so'"
# shellcheck disable=SC2046 # a list of words
ok "pkg-config gives flags that link" link_and_run \
    $(PKG_CONFIG_PATH=$BUILD/lib/pkgconfig pkg-config --cflags --libs nncc)

# shellcheck disable=SC2086 # a list of words
$CC ${VARIANT_FLAGS:-} -Iinclude tests/fixtures/unloading_host.c -ldl -o "$scratch/unloading" ||
    exit 1
ok "a host unloads libnncc.so after a session on two threads" \
    "$scratch/unloading" "$BUILD/lib/libnncc.so" close
ok "or with the session still open" "$scratch/unloading" "$BUILD/lib/libnncc.so" leave

done_testing
