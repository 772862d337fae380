#!/bin/bash
# As in a container, /dev/shm is smaller than a forest's binned table. The forest still trains.
# shellcheck source=tests/support/jobs.sh
. "$(dirname "$0")/../support/jobs.sh"

with_small_disk /dev/shm 10m true || exit 77
ok on 1 generate classes --rows 120000 --columns 100 -o wide.h5
mkdir spill
TMPDIR=$PWD/spill ok with_small_disk /dev/shm 10m \
    on 2 train forest wide.h5 --trees 2 --depth 3 -o forest.h5
[[ -s forest.h5 && -z $(find spill -name 'shoal-*') ]] || fail "a shared table was left behind"

# A window that a killed job left goes with the next job, and a living job's stays.
train_beside_windows() {
    touch /dev/shm/shoal-window-{2147483647,$$}-abcdef
    on 2 train forest penguins.csv --target species --trees 2 -o forest.h5
    [[ $(echo /dev/shm/shoal-*) == "/dev/shm/shoal-window-$$-abcdef" ]]
}
export -f train_beside_windows
ok with_small_disk /dev/shm 100m train_beside_windows
