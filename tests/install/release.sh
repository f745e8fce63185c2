#!/bin/sh
# From a clone, the tarball and the package to running examples, with the sources deleted. It tests
# the working tree, committed or not, by committing a copy of it to a repository of its own.
. tests/install/common.sh
needs git ccache cmake ninja dpkg-shlibdeps

# nncc is built twice. These make the first time short, and the second shorter.
build_nncc() { make -j2 CC="ccache $CC" CFLAGS=-O0 "$@"; }

mkdir origin
copy_tree() {
    if [ -e "$project/.git" ]; then
        git -C "$project" ls-files -z --cached --others --exclude-standard |
            tar -c -C "$project" --ignore-failed-read --null -T -
    else
        tar -c -C "$project" --exclude=./build .
    fi | tar -x -C origin
}
commit_tree() (
    export GIT_CONFIG_GLOBAL=/dev/null
    cd origin && git init -q && git add -A &&
        git -c user.name=test -c user.email=test@example.invalid commit -q -m "The working tree"
)
prepare copy_tree
prepare commit_tree

clone=$scratch/clone\ $awkward
prepare git clone -q origin "$clone"
touch "$clone/stray"
ok "make dist" make -C "$clone" dist
contains "names what it leaves out" "$stderr" "git does not track it: stray"
tarball=nncc-$version.tar.gz
mv "$clone/build/$tarball" .
is "and holds all else" "$(tar -t -f "$tarball")" \
    "$(git -C "$clone" ls-files | sed "s|^|nncc-$version/|")"
ok "the clone installs" build_nncc -C "$clone" install PREFIX="$scratch/from_clone"

# Inside a repository that is not its own.
prepare tar -x -f "$tarball" -C origin
unpacked=origin/nncc-$version
ok "the tarball installs" build_nncc -C "$unpacked" install PREFIX="$scratch/from_tarball"
ok "and makes a tarball" make -C "$unpacked" dist
ok "of the same bytes" cmp "$tarball" "$unpacked/build/$tarball"

ok "make deb" build_nncc -C "$unpacked" deb
mv "$unpacked"/build/nncc_"$version"_*.deb nncc.deb
depends=$(dpkg-deb --field nncc.deb Depends)
for package in libclang-dev c-compiler binutils libc6 liblua5.4-0 libjansson4 libprotobuf-c1; do
    contains "the package depends on $package" "$depends" "$package"
done
is "root owns its files" "$(dpkg-deb --contents nncc.deb | grep -v ' root/root ')" ""
if has lintian; then
    ok "lintian has no warning" lintian --allow-root --fail-on error,warning nncc.deb
else
    skip "lintian has no warning" "there is no lintian"
fi
prepare dpkg-deb --extract nncc.deb from_package

rm -rf origin "$clone"
for prefix in "$scratch/from_clone" "$scratch/from_tarball" "$scratch/from_package/usr"; do
    example=$prefix.example
    copy_example "$prefix" "$example"
    ok "${prefix#"$scratch/"}: the Make example builds" make -j2 -C "$example" -I "$prefix/include"
    is "  and runs" "$("$example/impulse")" "$example_output"
    ok "  the CMake example finds nncc" \
        cmake -G Ninja -S "$example" -B "$example/build" -D CMAKE_PREFIX_PATH="$prefix"
    ok "  builds" cmake --build "$example/build"
    is "  and runs" "$("$example/build/impulse")" "$example_output"
    ok "  nncc has its modules" \
        "$prefix/bin/nncc" verify "$project/tests/install/doubled.lua" -D n=4
done

done_testing
