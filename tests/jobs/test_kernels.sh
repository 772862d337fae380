#!/bin/bash
# Answers that are defined as exact do not depend on the kernels.
# shellcheck source=tests/support/jobs.sh
. "$(dirname "$0")/../support/jobs.sh"

clusters_of() {
    h5dump --format=%.17g --dataset=/model/{centroids,assignment,sizes,inertia} "$1" | tail -n +2
}

ok on 1 generate blobs --rows 3000 --columns 40 -o wide.h5
cp "$shipped/spambase.csv" .
for data in "spambase.csv --target type" "penguins.csv --target species" wide.h5; do
    for isa in baseline avx2 avx512; do
        # shellcheck disable=SC2086
        SHOAL_ISA=$isa ok on 1 train kmeans --clusters 20 -o $isa.h5 $data
        same "$(clusters_of $isa.h5)" "$(clusters_of baseline.h5)"
    done
done
