#!/bin/bash
# Tables that often trip such libraries, from file to file and in every algorithm that they touch.
# shellcheck source=tests/support/jobs.sh
. "$(dirname "$0")/../support/jobs.sh"

# as_on_one RANKS ARGS...: training gives the model of one rank, and leaves it in model.h5.
as_on_one() {
    ok on 1 train "${@:2}" -o alone.h5
    ok on "$1" train "${@:2}" -o model.h5
    same "$(dump model.h5 /model)" "$(dump alone.h5 /model)"
}

# Rows sorted by a feature, with sampling.
awk 'BEGIN { print "x,z,y"; for (i = 0; i < 1003; i++) print i "," i * 37 % 101 "," i * i % 997 }' \
    >sorted.csv
for ranks in 2 3 7; do
    as_on_one $ranks boost sorted.csv --target y --rounds 5 --sample-rows 0.5 --sample-features 0.5
done

# Each rank has one class. Then columns are swapped and one is added, and two ranks have no row.
awk 'BEGIN { print "x,z,y"
    for (i = 0; i < 90; i++) print i "," i % 7 "," (i < 30 ? 0 : i < 60 ? 1 : 5) }' >classes.csv
printf 'x,z\n3,6\n88,0\n' >two.csv
printf 'z,note,x\n6,a,3\n0,b,88\n' >swapped.csv
for algorithm in logistic bayes knn svm tree forest adaboost boost; do
    as_on_one 3 $algorithm classes.csv --target y
    ok on 1 predict model.h5 two.csv -o plain.csv
    ok on 4 predict model.h5 swapped.csv -o spread.csv
    cmp plain.csv spread.csv || fail "$algorithm predicts otherwise"
    same "$(cut -d, -f1 plain.csv | xargs)" "prediction 0 5"
    [[ $algorithm == svm ]] || has plain.csv '^prediction,probability_0,probability_1,probability_5$'
done

# More ranks than rows.
printf 'x,z,y\n1,5,0\n2,3,0\n9,4,1\n' >three.csv
for algorithm in linear logistic bayes knn svm tree forest adaboost boost pca tsne umap; do
    as_on_one 5 $algorithm three.csv --target y
done

# Ten extreme rows in 10,000, which plain quantile bins would blur.
awk 'BEGIN { print "x,y"
    for (i = 0; i < 10000; i++) print i < 9990 ? i / 9990 ",0" : "1000,1000" }' >extremes.csv
ok on 1 train tree extremes.csv --target y --task regress -o model.h5
ok on 1 predict model.h5 extremes.csv -o out.csv
holds "$(tail -n 1 out.csv) == 1000"

# Copies of four points must not make a neighbour graph of all their pairs, which is 400 MB.
awk 'BEGIN { print "x,z"; for (i = 0; i < 20000; i++) print i % 2 "," int(i / 2) % 2 }' >copies.csv
for algorithm in tsne umap; do
    SHOAL_MEMORY=300 ok on 1 train $algorithm copies.csv --iterations 10 -o model.h5
done
