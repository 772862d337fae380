#!/bin/bash
# Wherever a write runs out of room, there is one clear error, and the earlier file is whole.
# shellcheck source=tests/support/jobs.sh
. "$(dirname "$0")/../support/jobs.sh"

ok on 1 generate classes --rows 30000 --columns 4 -o data.h5
ok on 1 train forest data.h5 --trees 2 -o forest.h5
mkdir disk

# Each writes well over 64 KiB: rows from all ranks, a model from one, both, and text.
jobs=('generate blobs --rows 30000 -o disk/earlier.h5'
    'train forest data.h5 --trees 20 -o disk/earlier.h5'
    'train kmeans data.h5 --iterations 1 -o disk/earlier.h5'
    'predict forest.h5 data.h5 -o disk/earlier.h5'
    'predict forest.h5 data.h5 -o disk/earlier.csv')

# Runs a command beside two earlier files. Its status is the command's, or 99 if they changed.
spoils_nothing() {
    local status=0
    echo earlier | tee disk/earlier.h5 >disk/earlier.csv
    "$@" || status=$?
    [[ $(cat disk/*) == $'earlier\nearlier' && $(echo disk/*) == disk/earlier.csv\ disk/earlier.h5 ]] ||
        status=99
    rm disk/*
    return $status
}
export -f spoils_nothing

if uses_open_mpi; then
    for job in "${jobs[@]}"; do
        read -r -a words <<<"$job"
        refused 1 'earlier.*File too large' spoils_nothing prlimit --fsize=65536 "$SHOAL" "${words[@]}"
    done
    # Open MPI's own shared files are over the limit too, which must not kill the ranks.
    refused 1 'earlier.*File too large' \
        spoils_nothing "$MPIEXEC" -n 3 prlimit --fsize=65536 "$SHOAL" generate blobs -o disk/earlier.h5

    # A checkpoint that does not fit is no reason to lose a result that does.
    ok prlimit --fsize=65536 "$SHOAL" train boost data.h5 --rounds 3 --depth 2 --checkpoint-every 0 \
        -o disk/small.h5
    has "$err" 'warning.*checkpoint.*File too large'
    same "$(ls -A disk)" small.h5
    rm disk/small.h5
fi

with_small_disk disk 64k true || exit 77
for job in "${jobs[@]}"; do
    read -r -a words <<<"$job"
    for ranks in 1 3; do
        refused 1 'earlier.*No space left' \
            with_small_disk disk 64k spoils_nothing on $ranks "${words[@]}"
    done
done
