#!/bin/sh
# `make install` and `uninstall`, and a tree that is moved afterwards.
. tests/install/common.sh

stage=$scratch/$awkward
in_stage() (umask 077 && make_in_project "$1" DESTDIR="$(for_make "$stage")" PREFIX=/opt/nncc)
ok "install" in_stage install
ok "and again" in_stage install
is "under DESTDIR and PREFIX" "$(cd "$stage" && echo ./*/*/*)" \
    "./opt/nncc/bin ./opt/nncc/include ./opt/nncc/lib ./opt/nncc/share"
is "readable by all, whatever the umask" "$(find "$stage" ! -perm -444)" ""
is "with no link out of the tree" "$(find "$stage" -type l -printf '%f>%l\n' | sort | xargs)" \
    "libnncc.so.0>libnncc.so.$version libnncc.so>libnncc.so.0"
is "and no text that holds a path" "$(grep -rIlF -e "$scratch" -e "$project/" "$stage")" ""

prefix="$scratch/moved here"
cp -RP "$stage/opt/nncc" "$prefix"
touch "$stage/opt/nncc/share/nncc/specs/mine.lua"
ok "uninstall" in_stage uninstall
is "leaves only what is not nncc's" "$(find "$stage" ! -type d -printf '%f')" mine.lua
rm "$stage/opt/nncc/share/nncc/specs/mine.lua"
ok "and can be repeated" in_stage uninstall
is "and leaves none of nncc's folders" "$(find "$stage/opt/nncc" -mindepth 1 -name '*nncc*')" ""

export PATH="$prefix/bin:$PATH" PKG_CONFIG_PATH="$prefix/lib/pkgconfig" CFLAGS=-O0
cp "$project/tests/install/doubled.lua" .
ln -s "$prefix/bin/nncc" linked
source_of() { "$1" build doubled.lua -D n=3 --emit source --no-validate -o "$2" --depfile "$2.d"; }
ok "the moved command finds its modules, even through a link" source_of ./linked moved
contains "and lists them" "$(cat moved.d)" '/moved\ here/share/nncc/specs/training.lua:'
ok "as does the command where it was built" source_of "$built_nncc" built
ok "and the place leaves no trace in the output" diff -r moved built

is "pkg-config has the version" "$(pkg-config --modversion nncc)" "$version"
# link_host ARGUMENTS: pkg-config quotes its output for a shell.
link_host() { eval "compile_program host \"\$project/tests/fixtures/jit_host.c\" $1"; }
ok "its flags link a program" link_host "$(pkg-config --cflags --libs nncc)"
contains "which needs the soname" "$(readelf -d host)" "[libnncc.so.0]"
host() { LD_LIBRARY_PATH=$prefix/lib ./host "$1" doubled.lua doubled 5 --target generic; }
is "and runs the JIT" "$(host compile)" "generic 5"

mv "$prefix/share" share
is "a filled cache needs none of nncc's modules" "$(host cache_only)" "generic 5"
mv share "$prefix/share"
echo 'return { extra = 2 }' >training.lua
is "a module beside the spec comes first, in the JIT too" "$(host compile)" "generic 7"

rm "$prefix"/lib/libnncc.so*
ok "--static links with libnncc.a" link_host "$(pkg-config --static --cflags --libs nncc)"

done_testing
