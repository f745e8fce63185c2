# shellcheck shell=sh
# For the tests of the Python package as users get it, in a fresh environment outside the checkout.
. tests/tap.sh
. tests/programs.sh

if [ "${CI:-}" = true ] || command -v "${NVCC:-nvcc}" >/dev/null; then
    . tests/cuda.sh
    export GPU_TARGET="$gpu_target"
fi
unset PYTHONPATH
environment="$scratch/my environment"

# install_and_test REQUIREMENT: it ends in a copy of the tests, and of the pages that they run.
install_and_test() {
    mkdir "$scratch/copy"
    cp --parents -R tests/python examples/batch_inference README.md docs/python.md "$scratch/copy"
    cd "$scratch/copy" || exit 1
    bin=$environment/bin
    prepare "${PYTHON:-python3}" -m venv "$environment"
    prepare "$bin/pip" install --quiet --no-compile "$1" pytest distributed
    agree "it brings the command" "$("$bin/nncc" --version)" "$("$NNCC" --version)"
    exits "which keeps its exit status" 2 "$bin/nncc" build
    ok "and has compare" "$bin/nncc" compare --help
    ok "the package's tests pass" "$bin/pytest" -q -p no:cacheprovider --basetemp "$scratch/tmp"
    echo "# $0: $(echo "$stdout" | tail -n 1)" >&2
}
