#!/bin/sh
# The support for Make and CMake picks a tuned target for another system.
. tests/install/common.sh
mingw=x86_64-w64-mingw32
needs cmake $mingw-gcc

prefix=$scratch/prefix
install_to "$prefix"
copy_example "$prefix" example
cd example || exit 1

ok "CMake configures for Windows" cmake -B windows -D nncc_DIR="$prefix/lib/cmake/nncc" \
    -D CMAKE_SYSTEM_NAME=Windows -D CMAKE_C_COMPILER=$mingw-gcc
ok "  and builds" cmake --build windows
contains "  for avx2" "$(sed 1q windows/smooth.nncc/smooth.h)" "target avx2,sse4,generic"
ok "Make builds for Windows" make -I "$prefix/include" CC=$mingw-gcc AR=$mingw-ar
contains "  for avx2" "$(sed 1q generated/smooth.h)" "target avx2,sse4,generic"

done_testing
