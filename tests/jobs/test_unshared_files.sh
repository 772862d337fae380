#!/bin/bash
# Nodes need not see the same files. Here the last of three ranks works in another folder.
# shellcheck source=tests/support/jobs.sh
. "$(dirname "$0")/../support/jobs.sh"

apart() {
    "$MPIEXEC" -n 2 "$SHOAL" "$@" : -n 1 -wdir "$PWD/node" "$SHOAL" "$@"
}

mkdir node
ok on 1 generate blobs --rows 1000 -o blobs.h5
ok on 1 train kmeans blobs.h5 -o alone.h5
result=$PWD/result.h5

refused 1 'blobs.h5 on rank 2, though other ranks can' apart train kmeans blobs.h5 -o "$result"
refused 1 'alone.h5 on rank 2, though' apart predict alone.h5 "$PWD/blobs.h5" -o "$result"
refused 1 'rank 2 does not see the same folder' apart generate blobs -o result.h5

head -n 300 penguins.csv >node/penguins.csv
refused 1 'penguins.csv is not the same file on rank 2.*size' apart import penguins.csv -o "$result"
sed '200s/4/5/' penguins.csv >node/penguins.csv
touch --date=yesterday node/penguins.csv
refused 1 'penguins.csv is not the same file.*contents' apart import penguins.csv -o "$result"

cp blobs.h5 node
touch --date=yesterday node/blobs.h5
ok apart train kmeans blobs.h5 -o "$result"
same "$(dump "$result" /model)" "$(dump alone.h5 /model)"
