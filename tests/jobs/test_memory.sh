#!/bin/bash
# A job that cannot fit is refused with an estimate, and one that can is not.
# shellcheck source=tests/support/jobs.sh
. "$(dirname "$0")/../support/jobs.sh"

ok on 1 generate classes --rows 4e5 --columns 4 -o tall.h5
limited() {
    SHOAL_MEMORY=$1 on "${@:2}"
}

# 400,000 rows have 300 neighbours each, at 16 bytes: 1,831 MiB. Either rank's half would fit.
refused 1 'needs at least 1[89].. MiB .* has 1500 MiB, by SHOAL_MEMORY. Use more nodes' \
    limited 1500 2 train tsne tall.h5 --perplexity 100 -o model.h5
refused 1 'out of memory: node 0 needs at least' \
    limited 200 2 train kmeans tall.h5 --clusters 4e5 --init first -o model.h5
refused 1 'but has 1 MiB, by SHOAL_MEMORY' limited 1 1 train tsne tall.h5 -o model.h5
refused 2 'SHOAL_MEMORY takes a size' limited plenty 2 train tsne tall.h5 -o model.h5

# These reserve more than they are given, and touch far less.
ok limited 100 3 train svm penguins.csv --target species -o model.h5
ok limited 100 2 train forest tall.h5 --trees 2 --depth 3 -o model.h5
