#!/bin/sh
# The example with ccache and with a cross compiler, under Make and CMake.
. tests/install/common.sh
needs ccache cmake ninja aarch64-linux-gnu-gcc qemu-aarch64

prefix=$scratch/prefix
install_to "$prefix"
copy_example "$prefix" example
cd example || exit 1

by_make() { make -j8 -I "$prefix/include" "$@"; }
by_cmake() {
    folder=$1
    shift
    cmake -G Ninja -B "$folder" -D nncc_DIR="$prefix/lib/cmake/nncc" "$@" && cmake --build "$folder"
}

# So many constants go to a file that the assembler includes, which a compiler cache cannot see.
cp smooth.lua small.lua
cat >smooth.lua <<'END'
local values = {}
for i = 1, 8192 do values[i] = require("taps")[1] end
nn.kernel("smooth", function()
  local x = nn.input("x", "f32", { 1, "length" })
  nn.output("y", (x * nn.constant("f32", { 1024, 8 }, values)):sum { axes = { 0 } })
end)
END
export CCACHE_LOGFILE="$scratch/ccache.log"
for tap in 1 2; do
    echo "return { $tap }" >taps.lua
    expected="0 0 0 $((4096 * tap)) 0 0 0 0"
    : >"$CCACHE_LOGFILE"
    ok "Make with ccache" by_make CC="ccache gcc"
    ok "  compiles the kernels with it" grep -q 'Command line: .* \./smooth\.c' "$CCACHE_LOGFILE"
    is "  and gives the present constants" "$(./impulse)" "$expected"
    : >"$CCACHE_LOGFILE"
    CC="ccache gcc" ok "CMake with ccache" by_cmake cached
    ok "  compiles the kernels with it" grep -q 'Command line: .* \./smooth\.c' "$CCACHE_LOGFILE"
    is "  and gives the present constants" "$(cached/impulse)" "$expected"
done
ok "the constants were in a file" test -s generated/smooth.bin
: >"$CCACHE_LOGFILE"
ok "CMake with ccache as the launcher" by_cmake launched -D CMAKE_C_COMPILER_LAUNCHER=ccache
ok "  compiles the kernels with it" grep -q 'Command line: .* \./smooth\.c' "$CCACHE_LOGFILE"

prepare "$built_nncc" build small.lua -D length=8 --emit source
is "Make's target is native" "$(sed 1q generated/smooth.h)" "$(sed 1q small.h)"
is "and so is CMake's" "$(sed 1q cached/smooth.nncc/smooth.h)" "$(sed 1q small.h)"

mv small.lua smooth.lua
cp "$prefix/share/doc/nncc/examples/make_and_cmake/taps.lua" .
touch smooth.lua
ok "Make builds for this machine" by_make
ok "and then cross-compiles" \
    by_make CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar LDFLAGS=-static
contains "  for neon" "$(sed 1q generated/smooth.h)" "target neon"
is "  and the program runs" "$(qemu-aarch64 impulse)" "$example_output"
ok "  or for the target that is named" \
    by_make CC=aarch64-linux-gnu-gcc LDFLAGS=-static NNCC_TARGET=generic
contains "  as the header says" "$(sed 1q generated/smooth.h)" "target generic"

ok "CMake cross-compiles" by_cmake cross -D CMAKE_SYSTEM_NAME=Linux \
    -D CMAKE_SYSTEM_PROCESSOR=aarch64 -D CMAKE_C_COMPILER=aarch64-linux-gnu-gcc \
    -D CMAKE_EXE_LINKER_FLAGS=-static
contains "  for neon" "$(sed 1q cross/smooth.nncc/smooth.h)" "target neon"
is "  and the program runs" "$(qemu-aarch64 cross/impulse)" "$example_output"

if has clang; then
    ok "CMake with clang and a target" by_cmake clang -D CMAKE_C_COMPILER=clang \
        -D CMAKE_C_COMPILER_TARGET=aarch64-linux-gnu -D CMAKE_EXE_LINKER_FLAGS=-static
    is "  and the program runs" "$(qemu-aarch64 clang/impulse)" "$example_output"
else
    skip "CMake with clang and a target" "there is no clang"
fi

done_testing
