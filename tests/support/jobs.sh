#!/bin/bash
# Sourced by the tests that drive the program. It moves to an empty folder that is removed at the
# end. $SHOAL is the program and $MPIEXEC its launcher.
set -euo pipefail
shipped=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../../data")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
out=$work/out err=$work/err # of the latest command
touch "$out" "$err"
mkdir "$work/my files"
cd "$work/my files"
cp "$shipped/penguins.csv" .

fail() {
    echo "FAILED at line ${BASH_LINENO[-2]} of $0: $*"
    tail -n 30 "$out" "$err"
    exit 1
} >&2

# on RANKS ARGS... runs the program. One rank runs without the launcher, which is much quicker.
on() {
    local launcher=()
    (($1 == 1)) || launcher=("$MPIEXEC" -n "$1")
    "${launcher[@]}" "$SHOAL" "${@:2}"
}

# gives STATUS COMMAND...
gives() {
    local status=0
    "${@:2}" >"$out" 2>"$err" </dev/null || status=$?
    ((status == $1)) || fail "status $status, not $1, from: ${*:2}"
}

ok() {
    gives 0 "$@"
}

list_files() {
    find . -type f -exec cksum {} + -o -print | sort
}

# refused STATUS PATTERN COMMAND...: one message names the cause, and no file is changed or left.
refused() {
    local before
    before=$(list_files)
    gives "$1" "${@:3}"
    [[ $(grep -c -E -e "$2" "$err") == 1 && ! -s $out ]] || fail "not just one message with '$2'"
    diff <(echo "$before") <(list_files) >&2 || fail "files were changed"
}

# has FILE PATTERN...
has() {
    local pattern
    for pattern in "${@:2}"; do
        grep -q -E -e "$pattern" "$1" || fail "$1 lacks '$pattern'"
    done
}

same() {
    [[ -n $1 && $1 == "$2" ]] || fail "'${1:0:300}' is not '${2:0:300}'"
}

# holds CONDITION, on numbers.
holds() {
    awk "BEGIN { exit !($1) }" || fail "$1 does not hold"
}

# json KEY... prints a member of the one JSON object that the latest command printed.
json() {
    [[ $(head -c 1 "$out") == "{" && $(grep -c '^{' "$out") == 1 ]] || fail "not one JSON object"
    echo "file(READ $out text)
          string(JSON value GET \"\${text}\" $*)
          message(\"\${value}\")" >"$work/get.cmake"
    cmake -P "$work/get.cmake" 2>&1
}

# dump FILE GROUP prints all that is in it, to the last bit.
dump() {
    h5dump --format=%.17g --group="$2" "$1" | tail -n +2
}

# shape FILE PATH prints an array's extents, such as "344, 3".
shape() {
    h5dump --header --dataset="$2" "$1" | sed -n 's/^   DATASPACE *SIMPLE { ( \([0-9, ]*\) ) .*/\1/p'
}

# attribute FILE PATH
attribute() {
    h5dump --format=%.17g --attribute="$2" "$1" | sed -n 's/^ *(0): "\?\([^"]*\)"\?$/\1/p'
}

# with_small_disk FOLDER SIZE COMMAND... runs a command that sees an empty disk of that size there.
with_small_disk() {
    export SHOAL MPIEXEC
    export -f on
    # shellcheck disable=SC2016
    unshare --map-root-user --mount \
        bash -c 'mount -t tmpfs -o "size=$2" disk "$1" && "${@:3}"' bash "$@"
}

# MPICH cannot start under a small file-size limit, and its launcher gets no progress bar.
uses_open_mpi() {
    [[ $("$SHOAL" info) == *'Open MPI'* ]]
}
