# shellcheck shell=bash
# Sourced by scripts/package: a root to build in, with glibc 2.28 and only static libraries beside it.

# Linked into the command. Debian's builds of the first two need a newer glibc.
conda_libraries=('libarchive=3.8.7=lgpl*' expat=2.8.5 yaml=0.2.5 zlib=1.3.2 bzip2=1.0.8 liblzma-static=5.8.3
    zstd-static=1.5.7 lz4-c-static=1.9.4)
# conda-forge has no static builds of these. The link fails if one needs more than glibc 2.28 has.
debian_libraries=(jansson deflate uring)

cache=${XDG_CACHE_HOME:-$HOME/.cache}/gpupath-package
environment=$cache/$(echo "${conda_libraries[*]}" | cksum | cut -d ' ' -f 1)
sysroot=$environment/$(uname -m)-conda-linux-gnu/sysroot

# The licence files are in the downloaded packages, not among what those install.
keep_conda_licenses() {
    local library name
    for library in "${conda_libraries[@]}"; do
        name=${library%%=*}
        mkdir -p "$environment/licenses/${name%-static}"
        find "$environment/downloads" -type f -path "*/$name-[0-9]*/info/licenses/*" \
            -exec cp -t "$environment/licenses/${name%-static}" {} +
    done
}

fetch_conda_packages() {
    local subdir=linux-64
    [[ ! -e $environment/complete ]] || return 0
    if ! command -v micromamba >/dev/null; then
        echo "The tarball is built against conda-forge's glibc 2.28, which micromamba fetches." >&2
        echo "Put micromamba (one file, from the mamba project) on the PATH, or build only the .deb:" >&2
        echo "  scripts/package deb" >&2
        return 1
    fi
    [[ $(uname -m) == x86_64 ]] || subdir=linux-$(uname -m)
    echo "Fetching glibc 2.28 and libraries from conda-forge into $environment" >&2
    rm -rf "$environment" "$environment.downloads"
    CONDA_PKGS_DIRS=$environment.downloads micromamba create --yes --quiet --no-deps --prefix "$environment" \
        --override-channels --channel conda-forge "sysroot_$subdir=2.28" "${conda_libraries[@]}" >&2
    mv "$environment.downloads" "$environment/downloads"
    keep_conda_licenses
    rm -rf "$environment/downloads"
    cp "$environment"/lib/lib{archive,expat,yaml,z,bz2,lzma,zstd,lz4}.a "$sysroot/usr/lib64"
    cp "$environment"/include/{archive*,expat*,yaml}.h "$sysroot/usr/include"
    touch "$environment/complete"
}

# From glibc 2.38, headers rename strtol and its like, for the sake of a 0b prefix.
copy_for_old_glibc() {
    local renames
    mapfile -t renames < <(nm -u "$1" 2>/dev/null | sed -n 's/.* \(__isoc23_\(.*\)\)/--redefine-sym=\1=\2/p' | sort -u)
    objcopy --preserve-dates "${renames[@]}" "$1" "$2"
}

# The kernel's headers are this machine's too, so that the tarball lacks nothing that a build here has.
add_debian_files() {
    local name
    for name in "${debian_libraries[@]}"; do
        copy_for_old_glibc "$(cc -print-file-name="lib$name.a")" "$sysroot/usr/lib64/lib$name.a"
    done
    cp -RLup /usr/include/{linux,asm-generic,rdma,infiniband,jansson*.h,libdeflate.h,liburing*} \
        "/usr/include/$(cc -print-multiarch)/asm" "$sysroot/usr/include"
}

# describe_library PKG_CONFIG_NAME [FLAG]: as the original does, less its paths and dependencies.
describe_library() {
    local version
    version=$(sed -n 's/^Version: *//p' "$environment/lib/pkgconfig/$1.pc" 2>/dev/null || pkg-config --modversion "$1")
    printf 'Name: %s\nDescription:\nVersion: %s\nLibs: %s\n' "$1" "$version" "${2-}" >"$sysroot/pkgconfig/$1.pc"
}

make_sysroot() {
    fetch_conda_packages
    add_debian_files
    mkdir -p "$sysroot/pkgconfig"
    describe_library libarchive '-larchive -lz -lbz2 -llzma -lzstd -llz4'
    describe_library expat -lexpat
    describe_library yaml-0.1 -lyaml
    describe_library jansson -ljansson
    describe_library liburing -luring
    describe_library libibverbs
}

# copy_licenses FOLDER: of all that the command holds. Posting to an RDMA queue is inline in libibverbs.
copy_licenses() {
    local name
    cp -R "$environment/licenses" "$1"
    for name in "${debian_libraries[@]}" ibverbs; do
        install -D -m 644 "/usr/share/doc/lib$name-dev/copyright" "$1/lib$name/copyright"
    done
}
