#!/bin/bash
# usage: keep.sh SHOAL FOLDER
#
# Makes a folder of small models of every algorithm, each with its predictions, which
# tests/jobs/test_kept_models.sh holds all later versions to. Add one when the format changes, and
# never remake an old one.
set -euo pipefail
PATH=$(dirname "$(realpath "$1")"):$PATH
penguins=$(dirname "$(realpath "$0")")/../../data/penguins.csv
mkdir "$2"
cd "$2"
awk 'NR % 4 == 1' "$penguins" >training.csv
awk 'NR % 30 == 1 || NR == 5' "$penguins" >table.csv
awk 'BEGIN { print "user,item,rating"
    for (i = 0; i < 120; i++) if (i % 7) print "u" int(i / 10) "," i % 10 "," 1 + i * i % 9 % 5 }' \
    >ratings.csv

# keep NAME DATA ARGS... A model records its host's name, so it is made under a neutral one.
keep() {
    unshare --map-root-user --uts sh -c 'hostname node && "$@"' sh shoal "${@:3}" -q -o "$1.h5"
    shoal predict "$1.h5" "$2" -q -o "$1.csv"
}

classes=(training.csv --target species) numbers=(training.csv --target bill_depth_mm)
scaled=("${classes[@]}" --scale standard)
keep linear table.csv train linear "${numbers[@]}" --l2 1
keep logistic table.csv train logistic "${classes[@]}"
keep bayes table.csv train bayes "${classes[@]}"
keep knn table.csv train knn "${classes[@]}"
keep svm table.csv train svm "${classes[@]}"
keep svm-linear table.csv train svm "${numbers[@]}" --kernel linear
keep tree table.csv train tree "${numbers[@]}" --depth 4 --bins exact
keep forest table.csv train forest "${classes[@]}" --trees 5
keep adaboost table.csv train adaboost "${classes[@]}" --rounds 5
keep boost table.csv train boost "${classes[@]}" --rounds 5 --min-leaf 5
keep kmeans table.csv train kmeans "${scaled[@]}" --clusters 3
keep pca table.csv train pca "${scaled[@]}" --components 2
keep tsne table.csv train tsne "${scaled[@]}" --perplexity 8
keep umap table.csv train umap "${scaled[@]}" --neighbors 8
keep als ratings.csv train als ratings.csv --rank 2
keep sweep table.csv tune tree "${classes[@]}" --grid depth=1..3 --folds 3
rm training.csv
