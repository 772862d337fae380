#!/bin/bash
# Checks the formulas of docs/scaling.md against the counters in /run.
#
#     bench/traffic.sh [RANKS...]      powers of two up to 64; all of them by default
#
# Each algorithm runs twice, and the difference is divided by the steps between the two. The ranks
# are cut into nodes of four, or two nodes if they are fewer than eight. $SHOAL is the program,
# $MPIEXEC its launcher, and $ONLY a pattern for the algorithms. The status is 1 if any is off.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
SHOAL=$(realpath "${SHOAL:-$root/build/shoal}")
set -a
# shellcheck source=/dev/null
. "$root/cmake/launch.env"
set +a
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# shellcheck disable=SC2034 # formulas read the symbols
# The symbols of docs/scaling.md. These rows make 64 blocks, and twice as many do too.
n=8192 d=16 k=8 f=32 w=256 users=8192 items=8192

generate() {
    "$SHOAL" generate "$@" --quiet >/dev/null
}
generate classes --rows $n --columns $d -o classes.h5
generate numbers --rows $n --columns $d -o numbers.h5
generate classes --rows $((2 * n)) --columns $d -o more.h5
generate ratings --rows $((20 * users)) --users $users --items $items -o ratings.h5

# Prints the messages and the bytes of one training.
counters() {
    SHOAL_NODE_RANKS=$((P / N)) "${MPIEXEC:-mpirun}" -n "$P" "$SHOAL" train "$@" -o model.h5 --quiet \
        </dev/null >/dev/null 2>log || cat log >&2
    h5dump -a /run/messages_sent -a /run/bytes_sent model.h5 | awk '/\(0\)/ { printf "%s ", $2 }'
    rm model.h5
}

# judge NAME MEASURED FORMULA. A formula that depends on the data is a range, LEAST..MOST.
judge() {
    local least=$((${3%..*})) most=$((${3#*..})) verdict=""
    ((least <= $2 && $2 <= most)) || verdict=" OFF" status=1
    ((least == most)) || least+=..$most
    printf '  %s %9d of %-20s' "$1" "$2" "$least$verdict"
}

# check "ALGORITHM OPTION..." BEFORE AFTER STEPS MESSAGES BYTES
check() {
    local words before after
    read -ra words <<<"$1"
    [[ ${words[0]} =~ ${ONLY:-} ]] || return 0
    read -ra before <<<"$(counters "${words[@]}" "$2")"
    read -ra after <<<"$(counters "${words[@]}" "$3")"
    printf '%2d ranks  %-9s' "$P" "${words[0]}"
    judge messages $(((after[0] - before[0]) / $4)) "$5"
    judge bytes $(((after[1] - before[1]) / $4)) "$6"
    echo
}

status=0
(($#)) || set -- 2 4 8 16 32 64
for P; do
    N=$((P < 8 ? 2 : P / 4))
    check "kmeans classes.h5 --clusters $k --init first --tolerance 0 --iterations" 2 4 2 \
        "6*P" "P*(580+k+8*(d+1))..P*(580+k+16*k*(d+1))"
    check "logistic classes.h5 --tolerance 0 --iterations" 5 6 1 "5*P" "P*(24*d+52)"
    check "linear numbers.h5 --solver gradient --tolerance 0 --iterations" 1 2 1 "4*P" "P*(8*d+36)"
    # Columns have up to 256 bins. Three levels sum 4 nodes, and two classes count as 2.
    check "boost classes.h5 --depth 3 --rounds" 2 4 2 \
        "(3*3+5)*P..(3*3+6)*P" "2000*4*d*(P-1)..2048*4*d*(P-1)+1000*P"
    check "adaboost classes.h5 --rounds" 2 4 2 \
        "(3+6)*P+1" "2000*2*d*(P-1)..2048*2*d*(P-1)+1000*P"
    check "tree classes.h5 --depth" 1 2 1 "4*P" "2000*2*d*(P-1)..2048*2*d*(P-1)+1000*P"
    check "forest classes.h5 --depth 1 --trees" 64 128 64 "P..P+N" "64*P..80*P+100"
    # The picture is still small, so its mesh has at most 102 x 128 nodes.
    check "tsne classes.h5 --perplexity 5 --iterations" 3 5 2 \
        "8*P+2*N" "8*n+24*N+68*P..8*n+24*N+P*(68+4*102*128)"
    check "umap classes.h5 --iterations" 2 4 2 "6*P+2*N" "4*2*n+24*N+28*P"
    check "als ratings.h5 --rank $f --init random --iterations" 1 2 1 \
        "49*P..49*P+6+10*(P+N*N)" \
        "P*16*f*f+users*(2*f+4)..(P+1)*(16*f*f+24*f+2500)+(users+items)*((N-1)*(2*f+4)+8*f+4)"
    # The larger table takes 50 to 60 more rounds.
    check svm classes.h5 more.h5 50 \
        "6*P+2*N..(7*P+2*N)*6/5" "4*w*w+24*w*P..(4*w*w+24*w*P+100*P)*6/5"
    for once in bayes pca knn; do
        check $once classes.h5 more.h5 1 0 0
    done
done
exit $status
