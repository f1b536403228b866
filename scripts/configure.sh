# What ./configure runs in a clone: makes the whole script if need be, and becomes it. A tarball has
# that script as its ./configure.
(
    cd "$(dirname "$0")" || exit
    if [ -f build-aux/configure ] && [ -f Makefile.in ] &&
        [ -z "$(find configure configure.ac aclocal.m4 -newer build-aux/configure)" ]; then
        exit 0
    fi
    missing=
    for need in autoreconf:autoconf automake:automake autopoint:autopoint pkg-config:pkg-config; do
        command -v "${need%:*}" >/dev/null || missing="$missing ${need#*:}"
    done
    if [ -n "$missing" ]; then
        echo "configure: error: a clone needs these packages, which are missing:$missing" >&2
        exit 1
    fi
    { [ -f Makefile.in ] && [ -f aclocal.m4 ]; } || autoreconf --install || exit
    autom4te --language=autoconf --force --output=build-aux/configure \
        scripts/whole-script.m4 configure.ac
) || exit
. "$(dirname "$0")/build-aux/configure"
