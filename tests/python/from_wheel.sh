#!/bin/sh
# pip installs the wheel that `make wheel` has built.
. tests/python/common.sh

install_and_test "$(echo "$BUILD"/wheel/nncc_compiler-*-abi3-manylinux*.whl)[compare]"

package=$(echo "$environment"/lib/python*/site-packages/nncc)
ok "the wheel has types" test -f "$package/py.typed" -a -f "$package/_native.pyi"
libraries=$(ldd "$package/bin/nncc" "$package"/_native.*.so | grep '=>')
contains "it carries Lua" "$libraries" "nncc_compiler.libs/liblua"
is "and all else but the C library" \
    "$(echo "$libraries" | grep -Ev 'nncc_compiler\.libs/|lib(c|m|dl|pthread)\.so')" ""

done_testing
