#!/bin/bash
# Models and predictions are the same to the bit on any number of ranks, from files to files.
# shellcheck source=tests/support/jobs.sh
. "$(dirname "$0")/../support/jobs.sh"

# check DATA ALGORITHM OPTIONS...
check() {
    local data=$1 ranks
    for ranks in 1 2 3 7; do
        ok on $ranks train "$2" "$data" "${@:3}" -o model.h5
        dump model.h5 /model >"model.$ranks"
        cmp model.1 "model.$ranks" || fail "$2 gives another model on $ranks ranks"
    done
    ok on 1 predict model.h5 "$data" -o 1.csv
    ok on 3 predict model.h5 "$data" -o 3.csv
    cmp 1.csv 3.csv || fail "$2 predicts otherwise on 3 ranks"
}

ok on 3 generate ratings --rows 5003 -o ratings.h5
ok on 2 import "$shipped/spambase.csv" --target type -o spam.h5
check penguins.csv forest --target species --trees 9 --validate 0.2
check "$shipped/spambase.csv" kmeans --target type --scale log1p --clusters 4 --iterations 5
check spam.h5 pca --components 3
check ratings.h5 als --rank 4 --iterations 3

# same_as_text ALGORITHM ARRAY OPTIONS... compares pieces.h5 with whole.csv.
same_as_text() {
    ok on 1 import whole.csv "${@:3}" -o whole.h5
    h5dump -d "$2" -b LE -o pieces.bin pieces.h5 >"$out"
    h5dump -d /X -b LE -o whole.bin whole.h5 >"$out"
    cmp pieces.bin whole.bin || fail "$1 predicts otherwise in pieces"
}

# These go to HDF5 in several pieces, as they are made, and are held whole for text.
awk 'BEGIN {
    print "id,a,b,c,y"
    for (i = 0; i < 140001; i++) print "r" i "," (i % 977) "," (i % 50021 ? i * i % 101 : "") "," (i % 7) "," (i % 977 > 400)
}' >long.csv
for algorithm in linear logistic bayes tree pca; do
    ok on 1 train $algorithm long.csv --target y --drop id -o model.h5
    ok on 2 predict model.h5 long.csv --keep id -o pieces.h5
    holds "$(attribute pieces.h5 /run/seconds_predict) > 0"
    ok on 1 predict model.h5 long.csv --keep id -o whole.csv
    case $algorithm in
    linear) array=/prediction dropped=id ;;
    pca) array=/embedding dropped=id ;;
    *) array=/probability dropped=id,prediction ;;
    esac
    same_as_text $algorithm $array --drop $dropped
done
h5dump -d /id -s 140000 -c 1 pieces.h5 >"$out"
has "$out" r140000

# The peak includes the mapped rows, which only the pieces touch.
ok on 1 generate blobs --rows 200000 --columns 100 -o wide.h5
ok on 1 train pca wide.h5 --components 1 -o model.h5
ok on 1 predict model.h5 wide.h5 -o pieces.h5
holds "$(attribute pieces.h5 /run/peak_memory) > $(stat -c %s wide.h5)"
rm wide.h5
ok on 1 generate ratings --rows 300001 -o many.h5
ok on 1 train als many.h5 --iterations 2 -o model.h5
ok on 2 predict model.h5 many.h5 -o pieces.h5
ok on 1 predict model.h5 many.h5 -o whole.csv
same_as_text als /prediction

# Four of the seven ranks have no row to read or to write.
printf 'x,y\n1,a\n2,a\n9,b\n' >three.csv
ok on 7 import three.csv --target y -o three.h5
ok on 7 train kmeans three.h5 --clusters 2 --init first -o model.h5
ok on 7 predict model.h5 three.h5 -o clusters.csv
same "$(xargs <clusters.csv)" "prediction 0 0 1"
