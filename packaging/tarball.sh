# shellcheck shell=bash
# Sourced by scripts/package: the tarball, whose command is one file that needs only glibc 2.28.

# shellcheck source=packaging/sysroot.sh
source packaging/sysroot.sh

set_up_tarball_build() {
    echo "Building in build-tarball/" >&2
    rm -rf build-tarball
    # -B puts the sysroot before the folders of this machine that gcc always searches.
    # --gc-sections drops the formats of libarchive that would need OpenSSL and libxml2.
    CFLAGS="$CFLAGS --sysroot='$sysroot'" \
        LDFLAGS="$LDFLAGS -B'$sysroot/usr/lib64' -static-libgcc -Wl,--gc-sections" \
        PKG_CONFIG_LIBDIR=$sysroot/pkgconfig PKG_CONFIG_PATH='' \
        quietly meson setup build-tarball "$@" --prefix=/ -Dstatic_libarchive=disabled
}

# build_tarball WORK_FOLDER MESON_OPTION...: leaves one file in WORK_FOLDER/out.
build_tarball() {
    local work=$1 stage=$1/tarball name
    shift
    make_sysroot
    # Meson keeps the flags that a folder was set up with.
    grep -qsF "$sysroot" build-tarball/build.ninja || set_up_tarball_build "$@"
    # Not the shared library: Debian's static libraries cannot go into one.
    quietly ninja -C build-tarball gpupath packaging/man1
    meson install -C build-tarball --quiet --no-rebuild --tags command,doc --destdir "$stage"
    copy_licenses "$stage/share/doc/gpupath/licenses"

    name=gpupath-$(version_of "$stage/bin/gpupath")-linux-$(uname -m)
    mv "$stage" "$work/$name"
    tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner --mode=go-w -czf "$work/out/$name.tar.gz" "$name"
}
