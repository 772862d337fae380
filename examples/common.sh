#!/bin/bash
# Sourced by the studies. It defines `shoal`: the checkout's build if there is one, or else the
# program on PATH. LAUNCHER="mpirun -n 4" runs it on several ranks.
set -euo pipefail
root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
program=${SHOAL:-$root/build/shoal}
[[ -x $program ]] || program=$(type -P shoal) || {
    echo "there is no shoal on PATH; build it with ./run build" >&2
    exit 1
}
read -r -a launcher <<<"${LAUNCHER:-}"

shoal() {
    printf '\n$ shoal %s\n' "$*"
    "${launcher[@]}" "$program" "$@" </dev/null
}
