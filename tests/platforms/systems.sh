#!/bin/sh
# Libraries for Windows, which run under wine, and for macOS; plug-ins; and the forms of constants.
# shellcheck disable=SC2086 # lists of words
. tests/tap.sh
. tests/targets.sh
. tests/programs.sh

mingw=x86_64-w64-mingw32 wine=/usr/lib/wine/wine64 here=$PWD/tests/platforms
needs_tools $mingw-gcc $wine clang lld-link llvm-ar llvm-nm arm-none-eabi-gcc
export CFLAGS="-O1 -Wpedantic $warnings"
host_cc=$CC VARIANT_FLAGS=
every_x86=avx512_vnni,avx512,avx_vnni,avx2,sse4,generic
cd "$scratch" || exit

build() { "$NNCC" build "$here/model.lua" -D rows=1..3 --no-validate "$@"; }
# link PROGRAM FOLDER ARGUMENT...
link() {
    link_program=$1 link_folder=$2
    shift 2
    prepare compile_program "$link_program" -I"$link_folder" "$here/model.c" "$@"
}

export WINEPREFIX="$scratch/wine" WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml='
export CC=$mingw-gcc AR=$mingw-ar
ok "mingw builds every x86-64 target" build --target $every_x86 -o static
link static.exe static static/libmodel.a
ok "  and the program runs" $wine static.exe
lacks "  without the padding of its constants" "$($mingw-objdump -h static.exe)" padding
ok "mingw builds a DLL" build --target avx2,generic --emit shared -o shared
link shared/program.exe shared -Lshared -lmodel
ok "  and the program runs" $wine shared/program.exe
contains "  which has the plain names too" "$($mingw-objdump -p shared/libmodel.dll | xargs)" "] product_kernel "
ok "  and which may be built again" build --target sse4 --emit shared -o shared
cp static/model.bin shared
run $CC -Ishared -c shared/model.c
contains "mingw refuses another library's constants" "$stderr" "was not generated with this model.c"

export CC="clang --target=$mingw" AR=llvm-ar
ok "clang builds for mingw" build --target avx2,sse4 -o clang
CC=$mingw-gcc link clang.exe clang clang/libmodel.a
ok "  and the program runs" $wine clang.exe
/usr/lib/wine/wineserver64 -k

# Neither system's C library is here, so a shared library is linked with its references left open.
while read -r triple targets suffix linking; do
    CC="clang --target=$triple -nostdlibinc -ffreestanding -isystem $here/headers"
    ok "clang builds $targets for $triple" build --target "$targets" -o "$triple"
    ok "  a caller compiles" $CC $CFLAGS -I"$triple" -c "$here/model.c" -o caller.o
    called=$(llvm-nm -u caller.o | grep -o '_*product_[0-9a-f]*$')
    contains "  and names what the library has" "$(llvm-nm "$triple/libmodel.a")" " T ${called:-nothing}"
    ok "  which may be built again" build --target generic -o "$triple"
    CC="$CC -fuse-ld=lld -nostdlib $linking"
    ok "  and as a shared library" build --target cross --emit shared -o "$triple"
    ok "  which exports its kernels" grep -q product_kernel "$triple/libmodel.$suffix"
    ok "  and which may be built again" build --target generic --emit shared -o "$triple"
done <<END
x86_64-pc-windows-msvc $every_x86 lib -Wl,/noentry,/force:unresolved
aarch64-pc-windows-msvc neon_dot,neon lib -Wl,/noentry,/force:unresolved
x86_64-apple-macos11 $every_x86 dylib -Wl,-undefined,dynamic_lookup,-platform_version,macos,11,11
arm64-apple-macos11 neon_dot,neon dylib -Wl,-undefined,dynamic_lookup,-platform_version,macos,11,11
END

CC="clang --target=wasm32-wasi --sysroot=/usr"
ok "a WebAssembly module builds" build --target wasm --emit shared -o wasm
ok "  and may be built again" build --target generic --emit shared -o wasm
ok "so does a static library" build --target wasm -o wasm
# An assembler that misreads a directive takes whatever is in its memory, which differs between runs.
is "  whose source always compiles to the same object" \
    "$(for _ in 1 2 3 4 5 6 7 8; do $CC -Iwasm -c wasm/model.c -o - | cksum; done | uniq | wc -l)" 1
link program.wasm wasm wasm/libmodel.a
ok "  and its program runs" node --experimental-wasi-unstable-preview1 -e '
    const wasi = new (require("node:wasi").WASI)({ version: "preview1", returnOnExit: false });
    WebAssembly.instantiate(require("node:fs").readFileSync("program.wasm"),
        { wasi_snapshot_preview1: wasi.wasiImport }).then(({ instance }) => wasi.start(instance));'
mv program.wasm wasm/libmodel.wasm
exits "  which nncc does not take for a module of its own" 1 build --target wasm --emit shared -o wasm
echo 'int blur_kernel(void) { return 1; }' >blur.c
prepare $CC -nostartfiles -Wl,--no-entry,--export=blur_kernel,--export=__heap_base blur.c -o wasm/libmodel.wasm
exits "  nor a user's library" 1 build --target wasm --emit shared -o wasm

while read -r expected compiler; do
    CC=$compiler CFLAGS='' prepare build --target cross --emit source -o cross
    contains "cross means $expected for $compiler" "$(sed 1q cross/model.h)" "target $expected."
done <<END
avx2,sse4,generic $mingw-gcc
neon clang --target=arm64-apple-macos11
neon32 clang --target=armv7a-linux-gnueabihf -mfpu=neon
neon32,generic arm-linux-gnueabihf-gcc
cortex_m arm-none-eabi-gcc -mcpu=cortex-m7
generic arm-none-eabi-gcc -mcpu=cortex-m3
wasm clang --target=wasm32-wasi
generic clang --target=riscv64-linux-gnu
END

CC=arm-none-eabi-gcc AR=arm-none-eabi-ar
CFLAGS=-mcpu=cortex-m3 exits "cortex_m refuses a core without the DSP extension" 3 build --target cortex_m
contains "  and says so" "$stderr" "needs the DSP extension"
CFLAGS=-mcpu=cortex-m4 exits "a microcontroller has no shared library" 2 build --target cortex_m --emit shared
CFLAGS="$CFLAGS -mcpu=cortex-m33 -mfloat-abi=soft" ok "cortex_m builds for a core without an FPU" \
    "$NNCC" build "$here/../quantized/network.lua" --kernel network --target cortex_m --no-validate

CC=$host_cc AR=ar
prepare build -o host
prepare $CC -shared -fPIC -fvisibility=hidden -Ihost "$here/model.c" host/libmodel.a -lm -o plugin.so
lacks "a plug-in does not export the kernels" "$(nm -D plugin.so)" product
CFLAGS=-fvisibility=hidden prepare build --emit shared -o host
contains "but a shared library does, whatever its flags" "$(nm -D host/libmodel.so)" product_kernel

ok "--embed array builds" build --embed array -o arrays
ok "  with no file of constants" test ! -e arrays/model.bin
link arrays/program arrays arrays/libmodel.a
ok "  and the program runs" arrays/program
cat >table.lua <<'END'
nn.kernel("look_up", function()
  local values = {}
  for i = 1, nn.param("count") do values[i] = i end
  nn.output("y", nn.gather(nn.constant("i64", { #values }, values), nn.input("at", "i64", { 1 })))
end)
END
files_of() { rm -rf table && "$NNCC" build table.lua --target generic --emit source -o table "$@" && echo table/*; }
lacks "generic prints a megabyte of constants" "$(files_of -D count=131072)" table.bin
contains "  but no more" "$(files_of -D count=131073)" table.bin
lacks "  unless it is asked to" "$(files_of -D count=131073 --embed array)" table.bin

done_testing
