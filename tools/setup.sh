#!/bin/sh
# Usage: tools/setup.sh [--check] build|test|cross|platforms|libclang|packaging|fuzz|data|python|mpi|lint...
# Installs what those groups need and this system lacks, on Debian and Ubuntu. Elsewhere, or with
# --check, it lists what is missing and fails. A need is found by trying it, so a copy from any
# source will do.
set -eu

: "${CC:=cc}"
tools=$(dirname "$0")

has_command() { command -v "$1" >/dev/null 2>&1; }

# shellcheck disable=SC2046,SC2086 # both are lists of words
has_header() {
    echo "#include <$1>" | ${2:-$CC} $("$tools/flags.sh" cflags) ${CPPFLAGS:-} -E - >/dev/null 2>&1
}

has_lua() { [ -n "$("$tools/flags.sh" libs)" ]; }

has_venv() { python3 -c 'import ensurepip' 2>/dev/null; }

has_newlib() { test -f "$(arm-none-eabi-gcc -print-file-name=rdimon.specs 2>/dev/null)"; }

has_libfuzzer() { ls "$(clang -print-runtime-dir)"/libclang_rt.fuzzer* >/dev/null; } 2>/dev/null

has_wasm_builtins() { test -f "$(clang --target=wasm32-wasi -print-libgcc-file-name 2>/dev/null)"; }

# Version 15 renumbered part of the interface, so the tests try one from each side of it.
has_libclang() { ls /usr/lib/llvm-"$1"/lib/libclang-"$1".so.1 >/dev/null 2>&1; }
has_clang_headers() { ls /usr/lib/llvm-"$1"/lib/clang/*/include/stddef.h >/dev/null 2>&1; }

# Usage: need PACKAGE TEST...
need() {
    package=$1
    shift
    "$@" || case "$missing " in
    *" $package "*) ;;
    *) missing="$missing $package" ;;
    esac
}

needs_of_build() {
    need libc6-dev has_header stdio.h
    need pkg-config has_command pkg-config
    need liblua5.4-dev has_lua
    need libjansson-dev has_header jansson.h
    need libxxhash-dev has_header xxhash.h
    need libclang-dev has_header clang-c/Index.h
    need libomp-dev has_header omp.h
    need libprotobuf-c-dev has_header protobuf-c/protobuf-c.h
    need protobuf-c-compiler has_command protoc-c
}

needs_of_test() {
    needs_of_build
    need perl has_command prove
    need zlib1g-dev has_header zlib.h
    need libstb-dev has_header stb/stb_image.h
    need libsndfile1-dev has_header sndfile.h
    need libsamplerate0-dev has_header samplerate.h
}

# For the tests of other processors than this one, which are skipped without them.
needs_of_cross() {
    need qemu-user has_command qemu-aarch64
    need gcc-aarch64-linux-gnu has_command aarch64-linux-gnu-gcc
    need libc6-dev-arm64-cross has_header stdio.h aarch64-linux-gnu-gcc
    need gcc-arm-none-eabi has_command arm-none-eabi-gcc
    need libnewlib-arm-none-eabi has_newlib
    need bochs has_command bochs
    need bochs-term test -e /usr/lib/x86_64-linux-gnu/bochs/plugins/libbx_term_gui.so
    need clang has_command clang
}

# For `make test-platforms`, and the examples for a browser and for firmware.
needs_of_platforms() {
    need gcc-mingw-w64-x86-64-win32 has_command x86_64-w64-mingw32-gcc
    need wine64 test -x /usr/lib/wine/wine64
    need gcc-arm-linux-gnueabihf has_command arm-linux-gnueabihf-gcc
    need libc6-dev-armhf-cross has_header stdio.h arm-linux-gnueabihf-gcc
    need qemu-user has_command qemu-arm
    need gcc-arm-none-eabi has_command arm-none-eabi-gcc
    need libnewlib-arm-none-eabi has_newlib
    need qemu-system-arm has_command qemu-system-arm
    for tool in clang lld cmake chromium-headless-shell; do
        need "$tool" has_command "$tool"
    done
    need llvm has_command llvm-ar
    need wasi-libc test -f /usr/lib/wasm32-wasi/libc.a
    need libclang-rt-dev-wasm32 has_wasm_builtins
    need nodejs has_command node
}

# For the tests of the package, of the Make and CMake support, and of the manual's commands.
needs_of_packaging() {
    for tool in git cmake ccache lintian jq; do
        need "$tool" has_command "$tool"
    done
    need ninja-build has_command ninja
    need dpkg-dev has_command dpkg-shlibdeps
    need graphviz has_command dot
    need groff-base has_command groff
    need bsdutils has_command script
}

needs_of_libclang() {
    for version in 14 19; do
        need "libclang1-$version" has_libclang "$version"
        need "libclang-common-$version-dev" has_clang_headers "$version"
    done
}

needs_of_fuzz() {
    needs_of_build
    need clang has_command clang
    need libclang-rt-dev has_libfuzzer
}

needs_of_data() {
    need dataset-fashion-mnist test -r /usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz
}

needs_of_python() {
    need python3-dev has_command python3-config
    need python3-venv has_venv
    need git has_command git
}

needs_of_mpi() {
    need mpich has_command mpirun
    need libmpich-dev has_header mpi.h mpicc
}

needs_of_lint() {
    needs_of_build
    for tool in gcc clang clang-format clang-tidy shellcheck; do
        need "$tool" has_command "$tool"
    done
    need libomp-dev has_header omp.h clang
    need lua-check has_command luacheck
}

find_missing() {
    missing=
    for group; do
        case $group in
        build | test | cross | platforms | libclang | packaging | fuzz | data | python | mpi | lint) "needs_of_$group" ;;
        *)
            echo "$0: error: no group '$group'; choose build, test, cross, platforms, libclang, packaging, fuzz, data, python, mpi or lint" >&2
            exit 2
            ;;
        esac
    done
}

as_root() {
    if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

can_install() { has_command apt-get && { [ "$(id -u)" = 0 ] || has_command sudo; }; }

install=true
if [ "${1:-}" = --check ]; then
    install=false
    shift
fi

find_missing "$@"
if [ -n "$missing" ] && $install && can_install; then
    echo "Installing missing packages:$missing"
    as_root apt-get update -q || echo "Going on with the package lists at hand."
    # shellcheck disable=SC2086 # a list of words
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -q -y --no-install-recommends -o DPkg::Lock::Timeout=300 $missing
    find_missing "$@"
fi

if [ -n "$missing" ]; then
    echo "error: missing packages, by their Debian names:$missing"
    if ! has_command apt-get; then
        echo "Install your system's equivalents, and try again."
    elif $install; then
        echo "As root, run: apt-get install$missing"
    else
        echo "To install them, run: $0 $*"
    fi
    exit 1
fi >&2
