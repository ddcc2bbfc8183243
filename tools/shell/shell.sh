# shellcheck shell=bash
# For every script of the project: where the checkout is, messages, and running commands.

# shellcheck disable=SC2034 # the scripts use it
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# PYTHONPATH for the project's scripts: the modules that they share. compile_package adds to it.
# shellcheck disable=SC2034
python_path=$root/tools/common${PYTHONPATH:+:$PYTHONPATH}

say() { printf '%s\n' "$*" >&2; }

fail() {
    say "error: $*"
    exit 1
}

# Shows the command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) && return
    say "$output"
    return 1
}

has() { command -v "$1" >/dev/null; }

cores() { getconf _NPROCESSORS_ONLN; }

# hold FILE: waits for this lock, and keeps it until the shell or subshell ends.
hold() {
    has flock || return 0
    local descriptor
    mkdir -p "$(dirname "$1")"
    exec {descriptor}>"$1"
    flock "$descriptor"
}

# side_by_side LANES PREFIX NAME...: runs the function PREFIX$NAME for each name, LANES at a time
# and in that order, and all of them even if one fails. Each one's output is shown when it ends.
side_by_side() {
    local name logs failed=()
    logs=$(mktemp -d)
    for name in "${@:3}"; do
        while (($(jobs -rp | wc -l) >= $1)); do wait -n || true; done
        run_with_log "$2" "$name" "$logs" &
    done
    wait
    for name in "${@:3}"; do
        [[ -f $logs/$name.passed ]] || failed+=("$name")
    done
    rm -r "$logs"
    ((${#failed[@]} == 0)) || fail "failed: ${failed[*]}"
}

# run_with_log PREFIX NAME DIRECTORY
run_with_log() {
    local verdict=FAILED TIMEFORMAT='%0R s (CPU: %0U s user, %0S s system)'
    trap - INT # a job in the background would ignore Ctrl-C

    # As the condition of an `if`, the function would run without `set -e`.
    set +e
    { time { (set -e && "$1$2") &>"$3/$2.log"; }; } 2>"$3/$2.time"
    # shellcheck disable=SC2181
    if (($? == 0)); then
        verdict=passed
        touch "$3/$2.passed"
    fi
    hold "$3/lock"
    say "==== $2"
    cat "$3/$2.log"
    say "==== $2 $verdict in $(<"$3/$2.time")"
}
