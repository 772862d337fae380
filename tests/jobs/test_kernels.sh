#!/bin/bash
# Answers that are defined as exact do not depend on the kernels.
# shellcheck source=tests/support/jobs.sh
. "$(dirname "$0")/../support/jobs.sh"

ok on 1 generate blobs --rows 3000 --columns 40 -o wide.h5
cp "$shipped/spambase.csv" .
for data in "spambase.csv --target type" "penguins.csv --target species" wide.h5; do
    for isa in baseline avx2 avx512; do
        # shellcheck disable=SC2086
        SHOAL_ISA=$isa ok on 1 train kmeans --clusters 20 -o $isa.h5 $data
        same "$(dump $isa.h5 /model)" "$(dump baseline.h5 /model)"
    done
done
