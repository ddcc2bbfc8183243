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

# compile_package DIRECTORY: builds the Python package there, and puts it on python_path. It has the
# stable ABI, so one build serves every environment.
compile_package() {
    need pkg-config python3-dev
    configure "$1" -Dpython=enabled
    compile "$1" python_package
    python_path=$(cd "$1" && pwd)/bindings/python:$python_path
}

# snapshot_checkout FOLDER: a new repository of the checkout as it is, uncommitted changes included.
snapshot_checkout() {
    need git
    git init --quiet --initial-branch main "$1"
    git -C "$1" --work-tree "$root" add --all
    git -C "$1" -c user.name=test -c user.email=test@example.invalid commit --quiet -m test
    git -C "$1" checkout --quiet -- .
}

# compiler_options DIRECTORY: what that build compiles the library with, as options for meson, one
# on each line. Today's release build uses -O2, which an older one may not.
compiler_options() {
    meson introspect "$1" --buildoptions | python3 -c '
import json, shlex, sys
values = {option["name"]: option["value"] for option in json.load(sys.stdin)}
print("-Doptimization=" + values["optimization"].replace("3", "2"))
print("-Dc_args=" + shlex.join(values["c_args"]))
for name in "debug", "b_lto", "b_ndebug":
    print(f"-D{name}={str(values[name]).lower()}")'
}

# compile_revision DIRECTORY REVISION: builds that commit's library with the options of that build,
# in a folder beside it, and prints the path of the shared library.
compile_revision() {
    need git
    local commit folder options
    commit=$(git -C "$root" rev-parse --quiet --verify --short=12 "$2^{commit}") ||
        fail "this needs a clone that has the commit '$2'"
    folder=$1-revisions/$commit
    mapfile -t options < <(compiler_options "$1")

    # As in a static link, its functions call each other directly.
    [[ $(uname) != Linux ]] || options+=('-Dc_link_args=-Wl,-Bsymbolic')
    if [[ -f $folder/build/build.ninja ]]; then
        quietly meson configure "$folder/build" "${options[@]}" || exit
    else
        say "Building commit $commit in $folder."
        mkdir -p "$folder/source"
        git -C "$root" archive "$commit" | tar --extract -C "$folder/source" || exit
        quietly meson setup "$folder/build" "$folder/source" "${options[@]}" \
            -Ddefault_library=shared -Dtests=disabled -Dtools=disabled || exit
    fi
    compile "$folder/build" || exit
    find "$folder/build" -maxdepth 1 -name libsampler.so -o -name libsampler.dylib
}
