#!/bin/bash
# A second job on one output is refused while the first lives, and never once it is dead.
# shellcheck source=tests/support/jobs.sh
. "$(dirname "$0")/../support/jobs.sh"

small=(generate blobs --rows 10)

# Leaves `first` frozen in the middle of a write that would take seconds.
freeze_a_writer() {
    "$SHOAL" generate blobs --rows 2e7 --columns 10 -o blobs.h5 >/dev/null 2>&1 &
    first=$!
    until [[ -n $(find . -name '*.part' -size +0 2>/dev/null) ]]; do
        kill -0 $first || fail "it ended before it wrote"
    done
    kill -STOP $first
    until [[ $(ps -o state= -p $first) == T ]]; do :; done
}

kill_the_writer() {
    kill -KILL $first
    wait $first 2>/dev/null || first=''
}
first=''
trap '[[ -z $first ]] || kill_the_writer; rm -rf "$work"' EXIT

ok on 1 "${small[@]}" -o blobs.h5
earlier=$(cksum blobs.h5)
ln -s blobs.h5 link.h5
files=$(ls -A)

freeze_a_writer
refused 1 "link.h5: another job \(process $first on " on 2 "${small[@]}" -o link.h5
ok on 1 show blobs.h5
kill_the_writer
same "$(cksum blobs.h5)" "$earlier"
ok on 1 "${small[@]}" -o blobs.h5
same "$(ls -A)" "$files"

cp "$TERM_AT_LOCK" "$work/term.so" # the loader splits a path at its spaces
gives 143 env LD_PRELOAD="$work/term.so" LOCK=blobs.h5.shoal-lock "$SHOAL" "${small[@]}" -o blobs.h5
same "$(ls -A)" "$files"

cp "$NO_LOCKS" "$work/no_locks.so"
export LD_PRELOAD=$work/no_locks.so
flock --nonblock blobs.h5 true 2>/dev/null && fail "locks are not refused"
freeze_a_writer
kill_the_writer
ok on 2 "${small[@]}" -o blobs.h5
ok on 2 train kmeans blobs.h5 --clusters 2 -o link.kmeans.h5
rm link.kmeans.h5
same "$(ls -A)" "$files"
