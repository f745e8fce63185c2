#!/bin/sh
# Usage: packaging/install.sh install|uninstall FOLDER
# For packaging.mk, which sets BUILD, VERSION and SONAME. No installed file records FOLDER.
set -eu
umask 022

action=$1
case $2 in
\~/*) root=$HOME/${2#??} ;; # only some shells expand PREFIX=~/folder
/* | '') root=$2 ;;
*) root=./$2 ;;
esac

# files MODE FOLDER FILE...
files() {
    mode=$1 folder=$root/$2
    shift 2
    for file; do
        rm -f "$folder/${file##*/}"
    done
    [ "$action" = uninstall ] || install -D -m "$mode" -t "$folder" "$@"
}

# library_link NAME TARGET
library_link() {
    rm -f "$root/lib/$1"
    [ "$action" = uninstall ] || ln -s "$2" "$root/lib/$1"
}

files 755 bin "$BUILD/bin/nncc"
files 644 include/nncc include/nncc/*.h packaging/make/nncc.mk
files 644 lib "$BUILD/lib/libnncc.a" "$BUILD/lib/libnncc.so.$VERSION"
library_link "$SONAME" "libnncc.so.$VERSION"
library_link libnncc.so "$SONAME"
files 644 lib/pkgconfig "$BUILD/lib/pkgconfig/nncc.pc"
files 644 lib/cmake/nncc packaging/cmake/*.cmake "$BUILD/packaging/nncc-config-version.cmake"
files 644 share/nncc/specs specs/*.lua
files 644 share/man/man1 "$BUILD/packaging/nncc.1"
files 644 share/bash-completion/completions packaging/bash/nncc
files 644 share/doc/nncc README.md CHANGELOG.md CONTRIBUTING.md
files 644 share/doc/nncc/docs docs/*.*
example=examples/make_and_cmake
files 644 share/doc/nncc/$example $example/Makefile $example/*.txt $example/*.lua $example/*.c

if [ "$action" = install ]; then
    printf 'Installed nncc %s in %s\n' "$VERSION" "$root"
    exit
fi

# The other folders are shared, and these may hold a user's files.
for folder in include/nncc lib/cmake/nncc share/nncc share/doc/nncc; do
    [ ! -d "$root/$folder" ] || find "$root/$folder" -type d -empty -delete
done
printf 'Removed nncc from %s\n' "$root"
