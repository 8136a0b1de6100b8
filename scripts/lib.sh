# shellcheck shell=bash
# Shared by the scripts. Sourcing it moves to the top of the checkout.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Holds the drivers and toolchains that are not installed in the system.
cache_folder=${XDG_CACHE_HOME:-$HOME/.cache}/dyncl

# Prints those of the given Debian packages that are not installed.
missing_packages() {
    local package
    for package in "$@"; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
            echo "$package"
    done
}

# Installs those of the given Debian packages that are missing.
install_packages() {
    local missing as_root=()
    mapfile -t missing < <(missing_packages "$@")
    ((${#missing[@]})) || return 0
    ((EUID == 0)) || as_root=(sudo)
    echo "Installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -y --no-install-recommends "${missing[@]}"
}

install_test_packages() {
    local packages=(
        ocl-icd-libopencl1 pocl-opencl-icd mesa-opencl-icd oclgrind # the loader and the drivers
        clinfo opencl-c-headers gcc libc6-dev                       # independent answers to compare with
        libclblast1                                                 # interoperation
        libegl1 libopengl0 libegl-mesa0 libgl1-mesa-dri             # an OpenGL context to share with
        clang-15 llvm-spirv-15                                      # making SPIR-V
    )

    if command -v apt-get >/dev/null; then
        install_packages "${packages[@]}"
    else
        echo "This is not Debian. The tests need this system's equivalents of: ${packages[*]}"
    fi
}

# conda_prefix NAME SPEC...: prints the folder that holds these conda-forge packages, after
# installing them there if they are absent.
conda_prefix() {
    local prefix=$cache_folder/$1
    shift
    if [[ ! -s $prefix/conda-meta/history ]]; then
        micromamba create -q -y -p "$prefix" -c conda-forge "$@" >&2 || return
    fi
    echo "$prefix"
}

# expect_output PATTERN COMMAND...: runs a command for at most 2 minutes. It must succeed, and print
# a line that matches the extended regular expression.
expect_output() {
    local pattern=$1 output status=0
    shift
    output=$(timeout -k 5 120 "$@" 2>&1) || status=$?
    echo "$output"
    ((status == 0)) || { echo "$*: exit status $status" >&2; return 1; }
    grep -Eq -- "$pattern" <<<"$output" || { echo "$*: no line matches '$pattern'" >&2; return 1; }
}
