# shellcheck shell=bash
# Sets up and compiles meson builds. Sourcing this file brings in the other two as well.

# shellcheck source=tools/shell/install.sh
source "$(dirname "${BASH_SOURCE[0]}")/install.sh"

# configure DIRECTORY OPTION...: sets up a build directory, or brings its options up to date.
configure() {
    need gcc libc6-dev meson ninja-build
    if [[ -f $1/build.ninja ]]; then
        quietly meson configure "$@"
    else
        quietly meson setup "$1" "$root" "${@:2}"
    fi
}

configure_with_tests() {
    need g++ pkg-config libcmocka-dev
    configure "$1" -Dtools=enabled -Dtests=enabled "${@:2}"
}

# compile DIRECTORY [TARGET]...: keeps stdout for the program that is about to run.
compile() {
    if [[ -t 2 ]]; then
        ninja -C "$@" >&2
    else
        quietly ninja -C "$@"
    fi
}
