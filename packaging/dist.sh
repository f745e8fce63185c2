#!/bin/sh
# Writes the tarball of the sources. For packaging.mk, which sets BUILD and VERSION.
set -eu
. packaging/sources.sh

if is_checkout; then
    git ls-files --others --exclude-standard --directory |
        sed 's/^/warning: left out, since git does not track it: /' >&2
fi

archive=$BUILD/nncc-$VERSION.tar.gz
mkdir -p "$BUILD"
trap 'rm -f "$archive.part"' EXIT
source_files | tar --create --file "$archive.part" --use-compress-program 'gzip -9n' \
    --format=gnu --transform "s|^|nncc-$VERSION/|S" --mtime "@$SOURCE_DATE_EPOCH" \
    --owner=0 --group=0 --numeric-owner --mode=u+w,go=u-w --null --files-from -
mv "$archive.part" "$archive"
echo "$archive"
