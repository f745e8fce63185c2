#!/bin/sh
# pip builds the package from a git URL.
. tests/python/common.sh
. packaging/sources.sh

# The tracked files as they are now, committed or not.
repository=$scratch/repository
mkdir "$repository"
source_files | tar --null --files-from - -c | tar -x -C "$repository"
prepare git -C "$repository" init --quiet
prepare git -C "$repository" add --all
prepare git -C "$repository" -c user.name=test -c user.email=test commit --quiet --message sources

export CFLAGS=-O0 # so that nncc builds in a third of the time
# Debian 12's pip takes no URL without a host.
install_and_test "nncc-compiler[compare] @ git+file://localhost$repository"

done_testing
