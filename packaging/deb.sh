#!/bin/sh
# Writes the Debian package. For packaging.mk, which sets BUILD, VERSION and SONAME.
set -eu
umask 022
. packaging/sources.sh

if ! command -v dpkg-shlibdeps >/dev/null; then
    echo "error: the package is made with Debian's dpkg-dev, which is not installed" >&2
    exit 1
fi

maintainer="${DEBFULLNAME:-The nncc maintainers} <${DEBEMAIL:-maintainers@nncc.invalid}>"
architecture=$(dpkg --print-architecture)
package=$BUILD/nncc_${VERSION}_$architecture.deb

# dpkg-shlibdeps and dpkg-gencontrol expect this layout.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/nncc
documents=$root/usr/share/doc/nncc
packaging/install.sh install "$root/usr" >/dev/null
mkdir "$root/DEBIAN"

{ printf 'Maintainer: %s\n' "$maintainer" && cat packaging/debian/control; } >"$work/debian/control"
printf 'nncc (%s) unstable; urgency=medium\n\n  * Release %s.\n\n -- %s  %s\n' "$VERSION" \
    "$VERSION" "$maintainer" "$(date -u -R -d "@$SOURCE_DATE_EPOCH")" >"$work/debian/changelog"
install -m 644 packaging/debian/copyright "$work/debian/changelog" "$documents"
install -D -m 644 packaging/debian/lintian-overrides "$root/usr/share/lintian/overrides/nncc"
gzip -9n "$documents/changelog" "$root/usr/share/man/man1/nncc.1"

echo 'activate-noawait ldconfig' >"$root/DEBIAN/triggers"
echo "libnncc ${SONAME##*.} nncc (>= $VERSION)" >"$root/DEBIAN/shlibs"
(
    cd "$work"
    set -- debian/nncc/usr/bin/nncc "debian/nncc/usr/lib/libnncc.so.$VERSION"
    strip --strip-unneeded --remove-section=.comment "$@"
    strip --strip-debug --remove-section=.comment -D debian/nncc/usr/lib/libnncc.a
    dpkg-shlibdeps "$@"
    dpkg-gencontrol -Pdebian/nncc
    cd debian/nncc
    find usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum >DEBIAN/md5sums
)

dpkg-deb --root-owner-group --build "$root" "$work/nncc.deb" >/dev/null
mv "$work/nncc.deb" "$package"
echo "$package"
