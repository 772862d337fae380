#!/bin/bash
# Where an output lands, who may read it, and what an interrupt leaves.
# shellcheck source=tests/support/jobs.sh
. "$(dirname "$0")/../support/jobs.sh"

make=(generate blobs --rows 10)
ok on 1 "${make[@]}" -ojoined.h5
ok on 1 "${make[@]}" -o=equal.h5
[[ -s joined.h5 && -s equal.h5 ]] || fail "a value joined to -o was lost"
refused 2 'no option -output' on 1 "${make[@]}" -output slip.h5
refused 2 '-o needs a value' on 1 "${make[@]}" -o -q
refused 2 'standard output' on 1 "${make[@]}" -o -
refused 2 "did you mean '--trees'" on 1 train --tres 3 forest penguins.csv -o forest.h5
refused 2 "did you mean '--trees'" on 1 --tres 3 train forest penguins.csv -o forest.h5

mkdir links
ln -s ../new.h5 links/latest.h5
ok on 2 "${make[@]}" -o links/latest.h5
[[ -L links/latest.h5 && -s new.h5 ]] || fail "the link was not written through"
ln -s loop.h5 loop.h5
refused 1 'loop.h5.*symbolic links' on 1 "${make[@]}" -o loop.h5

umask 022
for mode in 664 600; do
    chmod $mode new.h5
    ok on 1 "${make[@]}" -o new.h5
    same "$(stat -c %a new.h5)" $mode
done

# The file would take seconds to write; the trial file before it is empty.
before=$(list_files)
"$SHOAL" generate blobs --rows 2e7 --columns 10 -o new.h5 >"$out" 2>"$err" &
writer=$!
until [[ -n $(find . -name '*.part' -size +0 2>/dev/null) ]]; do
    kill -0 $writer || fail "it ended before it wrote"
done
kill $writer
wait $writer || same $? 143
same "$(list_files)" "$before"
