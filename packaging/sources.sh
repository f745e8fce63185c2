# shellcheck shell=sh
# What a release is made from, in a git checkout or in an unpacked tarball.

# Not by asking git, which would answer for any repository that the tarball was unpacked inside.
is_checkout() { [ -e .git ]; }

# Prints their paths, each ended by a zero byte.
source_files() {
    if is_checkout; then
        # shellcheck disable=SC2016 # for the inner shell
        git ls-files -z |
            xargs -0 sh -c 'for file; do [ ! -e "$file" ] || printf "%s\0" "$file"; done' -
    else
        find . \( -path ./build -o -path "./$BUILD" \) -prune -o ! -type d -printf '%P\0'
    fi | LC_ALL=C sort -z
}

# The date of every file in an archive, so that the same sources give the same bytes.
if [ -z "${SOURCE_DATE_EPOCH:-}" ]; then
    SOURCE_DATE_EPOCH=$(if is_checkout; then git log -1 --format=%ct; else date -r Makefile +%s; fi)
fi
export SOURCE_DATE_EPOCH
