# shellcheck shell=bash
# Debian packages of any suite and architecture, unpacked rather than installed. Source it after lib.sh.

# debian_root SUITE ARCHITECTURE PACKAGE...: prints the folder that holds these packages and all that
# they need, after unpacking them there if it is absent. Delete the folder to get newer versions.
# A package that the variable `omit` names is left out.
debian_root() (
    suite=$1 architecture=$2
    shift 2
    root=$cache_folder/debian-$suite-$architecture-$(sha256sum <<<"$*" | cut -c -8)
    mkdir -p "$cache_folder"
    exec 9>"$root.lock"
    flock 9
    [[ -d $root ]] || unpack_debian "$root" "$suite" "$architecture" "$@" >&2 || exit
    echo "$root"
)

unpack_debian() {
    local root=$1 suite=$2 architecture=$3 work=$1.partial mirror package
    shift 3
    echo "Unpacking from Debian $suite: $*"
    rm -rf "$work"
    mkdir -p "$work"/{lists/partial,archives/partial} "$work"/root/usr/{bin,sbin,lib,lib64}
    # Debian 12's packages still put some files outside /usr.
    ln -s usr/{bin,sbin,lib,lib64} "$work/root"
    touch "$work/status"
    mirror=${DEBIAN_MIRROR:-http://deb.debian.org/debian}
    echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main" >"$work/sources.list"
    local apt=(
        apt-get -qq -y -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
        -o "APT::Sandbox::User=$(id -un)" -o "Dir::State=$work" -o "Dir::State::status=$work/status"
        -o "Dir::Cache=$work" -o "Dir::Etc::SourceList=$work/sources.list" -o Dir::Etc::SourceParts=/dev/null
    )
    "${apt[@]}" update --error-on=any || return
    "${apt[@]}" install --download-only --no-install-recommends "$@" || return
    for package in "$work"/archives/*.deb; do
        [[ $package != */"${omit:-}"_* ]] || continue
        dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$work/root" || return
    done
    mv "$work/root" "$root"
    rm -rf "$work"
}

# test_in_debian SYSTEM DRIVERS ARGUMENT...: runs tests on these drivers of a system of
# scripts/in-debian. They are the binaries that scripts/test builds. Arguments go to `cargo test`.
# The variable `test_environment` may hold one NAME=VALUE for the tests alone.
test_in_debian() {
    local runner="target.'cfg(unix)'.runner = ['scripts/in-debian', '$1', 'env', '${test_environment:---}']" drivers=$2
    shift 2
    DYNCL_TEST_REQUIRE=1 DYNCL_TEST_DRIVERS=$drivers \
        cargo --config "$runner" test --workspace --all-features --no-fail-fast "$@"
}
