#!/bin/sh
# The Python package as users get it, in fresh environments outside the checkout. The wheel is from
# `make wheel`.
. tests/tap.sh
. tests/programs.sh
. packaging/sources.sh

if [ "${CI:-}" = true ] || command -v "${NVCC:-nvcc}" >/dev/null; then
    . tests/cuda.sh
    export GPU_TARGET="$gpu_target"
fi
unset PYTHONPATH
version=$("$NNCC" --version)

# The sources as they are now, committed or not, and the tests with the pages that they run.
repository=$scratch/repository
mkdir "$repository" "$scratch/copy"
source_files | tar --null --files-from - -c | tar -x -C "$repository"
cp --parents -R tests/python examples/batch_inference README.md docs/python.md "$scratch/copy"
cd "$repository" || exit 1
prepare git init --quiet
prepare git add --all
prepare git -c user.name=test -c user.email=test commit --quiet --message sources
cd "$scratch/copy" || exit 1

# install_and_test NAME REQUIREMENT
install_and_test() {
    bin=$scratch/$1/bin
    prepare "${PYTHON:-python3}" -m venv "$scratch/$1"
    # With -O0, nncc builds from its source in a third of the time.
    prepare env CFLAGS=-O0 "$bin/pip" install --quiet --no-compile "$2" pytest distributed
    is "$1: it brings the command" "$("$bin/nncc" --version)" "$version"
    exits "$1: which keeps its exit status" 2 "$bin/nncc" build
    ok "$1: and has compare" "$bin/nncc" compare --help
    ok "$1: the package's tests pass" "$bin/pytest" -q -p no:cacheprovider --basetemp "$scratch/$1/tmp"
    echo "# $1: $(echo "$stdout" | tail -n 1)" >&2
}

install_and_test git "nncc-compiler[compare] @ git+file://$repository"
install_and_test wheel "$(echo "$BUILD"/wheel/nncc_compiler-*-abi3-manylinux*.whl)[compare]"

package=$(echo "$scratch"/wheel/lib/python*/site-packages/nncc)
ok "the wheel has types" test -f "$package/py.typed" -a -f "$package/_native.pyi"
libraries=$(ldd "$package/bin/nncc" "$package"/_native.*.so | grep '=>')
contains "it carries Lua" "$libraries" "nncc_compiler.libs/liblua"
is "and all else but the C library" \
    "$(echo "$libraries" | grep -Ev 'nncc_compiler\.libs/|lib(c|m|dl|pthread)\.so')" ""

done_testing
