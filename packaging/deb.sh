# shellcheck shell=bash
# Sourced by scripts/package: the .deb, for the Debian release that builds it.

# deb_depends STAGE: the packages that hold what the command and the library link.
deb_depends() (
    cd "$1/../.." || exit
    echo 'Source: gpupath' >debian/control
    dpkg-shlibdeps -O "$1"/usr/bin/gpupath "$1"/usr/lib/*/libgpupath.so.*.* |
        sed 's/^shlibs:Depends=//'
)

# deb_control STAGE VERSION ARCHITECTURE
deb_control() {
    local depends
    depends=$(deb_depends "$1")
    cat <<EOF
Package: gpupath
Version: $2
Architecture: $3
Maintainer: ${DEBFULLNAME:-The gpupath contributors}${DEBEMAIL:+ <$DEBEMAIL>}
Installed-Size: $(du -sk --apparent-size "$1/usr" | cut -f 1)
Depends: $depends
Recommends: libibverbs1, ibverbs-providers, iproute2
Suggests: bash-completion, pciutils
Section: admin
Priority: optional
Description: check and measure the paths from GPUs to NICs and drives
 gpupath tells whether each GPU has a direct path to its NIC and drive, how
 fast it can be, and why not. This package holds the command, the C library
 and its headers.
EOF
}

# build_deb WORK_FOLDER MESON_OPTION...: leaves one file in WORK_FOLDER/out.
build_deb() {
    local work=$1 stage=$1/debian/gpupath architecture version
    local doc=$stage/usr/share/doc/gpupath
    shift
    architecture=$(dpkg --print-architecture)
    build_in build-deb "$@" --prefix=/usr \
        --libdir="lib/$(dpkg-architecture -q DEB_HOST_MULTIARCH)"
    meson install -C build-deb --quiet --no-rebuild --destdir "$stage"
    version=$(version_of "$stage/usr/bin/gpupath")

    chmod 644 "$stage"/usr/lib/*/libgpupath.so.*.*
    gzip -9n "$stage"/usr/share/man/man?/*
    mv "$doc/LICENSE" "$doc/copyright"
    # The command holds part of libarchive.
    install -D -m 644 /usr/share/doc/libarchive-dev/copyright "$doc/licenses/libarchive/copyright"

    mkdir "$stage/DEBIAN"
    echo "libgpupath 0 gpupath (>= $version)" >"$stage/DEBIAN/shlibs"
    echo 'activate-noawait ldconfig' >"$stage/DEBIAN/triggers"
    (cd "$stage" && find usr -type f -print0 | sort -z | xargs -0 md5sum) >"$stage/DEBIAN/md5sums"
    deb_control "$stage" "$version" "$architecture" >"$stage/DEBIAN/control"
    dpkg-deb --root-owner-group -Zxz --build "$stage" "$work/out/gpupath_${version}_$architecture.deb" >/dev/null
}
