# shellcheck shell=bash
# Installs what a command needs: Debian's packages with apt, and all else into .cache/.
# Several scripts may do so at once.

# shellcheck source=tools/shell/shell.sh
source "$(dirname "${BASH_SOURCE[0]}")/shell.sh"

cache=$root/.cache

package_state() { dpkg-query --show --showformat '${db:Status-Status}' "$1" 2>/dev/null; }

# Whether what a Debian package provides is here, by whatever route it came.
is_present() {
    local state
    state=$(package_state "$1")
    [[ $state != unpacked && $state != half-* ]] || return 1
    case $1 in
    gcc) has "${CC:-cc}" ;;
    g++) has "${CXX:-c++}" ;;
    libc6-dev) "${CC:-cc}" -E -include stdio.h -x c /dev/null ;;
    libcmocka-dev) pkg-config --exists cmocka ;;
    python3-dev) pkg-config --exists python3-embed ;;
    ninja-build) has ninja ;;
    python3-venv) python3 -c 'import ensurepip, venv' ;;
    *) has "$1" || [[ $state == installed ]] ;;
    esac >/dev/null 2>&1
}

# need PACKAGE...
need() {
    local package missing=()
    for package in "$@"; do
        is_present "$package" || missing+=("$package")
    done
    ((${#missing[@]} == 0)) || install_with_apt "${missing[@]}"
}

install_with_apt() (
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get)
    local install=(install --yes --no-install-recommends "$@")
    has apt-get || fail "please install what Debian calls: $*"
    if ((EUID != 0)); then
        has sudo || fail "please run, as root: apt-get install $*"
        apt=(sudo "${apt[@]}")
    fi
    say "Missing: $*. Installing with apt."
    hold "$cache/apt.lock"

    # The package lists at hand usually do.
    "${apt[@]}" "${install[@]}" &>/dev/null && return
    quietly "${apt[@]}" update || say "Going on with the package lists at hand."
    quietly "${apt[@]}" "${install[@]}" || fail "could not install: $*"
)

# install_once FUNCTION NAME ARGUMENT...: has `FUNCTION NAME ARGUMENT...` fill .cache/NAME anew,
# unless it has before. The stamp is written last, so an install that was cut short is made again.
install_once() (
    local stamp=$cache/$2/.stamp
    hold "$cache/$2.lock"
    [[ ! -f $stamp || $(<"$stamp") != "${*:2}" ]] || return 0
    rm -rf "${cache:?}/$2"
    "$@"
    printf '%s\n' "${*:2}" >"$stamp"
)

# need_pypi NAME PIP_ARGUMENT... [--no-deps PIP_ARGUMENT...]: a Python environment in .cache/NAME.
need_pypi() { install_once install_from_pypi "$@"; }

install_from_pypi() {
    need python3-venv
    say "Installing ${*:2} from PyPI into .cache/$1."
    python3 -m venv "$cache/$1"
    need_pip_in "$@"
}

# need_pip_in NAME PIP_ARGUMENT...: the same, into an environment that is already there.
need_pip_in() {
    local requirement batch=() install=("$cache/$1/bin/python" -m pip install)
    for requirement in "${@:2}"; do
        if [[ $requirement == --no-deps ]]; then
            quietly "${install[@]}" "${batch[@]}"
            batch=()
        fi
        batch+=("$requirement")
    done
    quietly "${install[@]}" "${batch[@]}"
}

# need_conda NAME SPEC...: conda-forge packages in .cache/NAME.
need_conda() { install_once install_from_conda "$@"; }

conda_client() { type -P micromamba mamba conda | sed -n 1p || true; }

install_from_conda() {
    local client
    client=$(conda_client)
    [[ $client ]] || fail "please install micromamba (or mamba or conda), to fetch: ${*:2}"
    say "Installing ${*:2} from conda-forge into .cache/$1."
    hold "$cache/conda.lock"
    quietly "$client" create --yes --prefix "$cache/$1" --override-channels -c conda-forge "${@:2}"
}

need_simde() { need_conda simde simde=0.8.2; }

llama_package='llama.cpp=9222=cpu*'
need_llama() { need_conda llama.cpp "$llama_package"; }

# Enough to compile against, at a twelfth of the size.
need_llama_headers() { need_conda llama.cpp-headers --no-deps "$llama_package"; }

# need_exllamav2: its sampler as a static library, with a pkg-config file, in .cache/exllamav2.
need_exllamav2() { install_once install_exllamav2 exllamav2 0.3.2; }

# The wheel has the C++ sources, which exllamav2 itself compiles with -Ofast.
install_exllamav2() {
    need g++ python3-venv
    say "Building the sampler of exllamav2 $2 from PyPI in .cache/$1."
    python3 -m venv "$cache/$1"
    cd "$cache/$1" || exit
    quietly bin/pip install --no-deps --no-compile --target wheel "exllamav2==$2"
    local sources=wheel/exllamav2/exllamav2_ext
    quietly "${CXX:-c++}" -std=c++17 -Ofast -fPIC -c \
        "$sources"/cpp/{profiling,sampling,sampling_avx2}.cpp
    ar rcs libexllamav2.a ./*.o
    printf '%s\n' "Name: exllamav2" "Description: its sampler" "Version: $2" \
        "Cflags: -I\${pcfiledir}/$sources" "Libs: -L\${pcfiledir} -lexllamav2" >exllamav2.pc
}
