#!/bin/bash
# The figures of trees, clusters, projections and ratings say what is so, on any number of ranks.
# shellcheck source=tests/support/jobs.sh
. "$(dirname "$0")/../support/jobs.sh"

figures() { # FOLDER ARGS...
    ok on 1 report "${@:2}" -o "$1.html" --figures "$1"
    ok on 3 report "${@:2}" -o "$1-3.html" --figures "$1-3"
    diff -r "$1" "$1-3" >&2 || fail "the figures depend on the ranks"
    ! grep -q -i -E '<b>|\b(nan|inf)\b' "$1"/*.svg || fail "markup or a non-number got in"
}

# Three quarters of the 40 rows have x = 1, and a third of those are <b>.
awk 'BEGIN { print "<b>x,z,y"
             for (i = 0; i < 40; i++) print (i < 30 ? 1 : 4) ",7," (i < 10 || i >= 30 ? "<b>" : "a") }' >rows.csv
ok on 1 train tree rows.csv --target y -o tree.h5
figures tree tree.h5
has tree/tree.svg 'all: 40 rows' 'x &#60;= 2.5( or missing)?: 30 rows, a \(67%\)' \
    'x &#62; 2.5( or missing)?: 10 rows, &#60;b&#62; \(100%\)'

# The mean is 1.75 and the deviation 3 sqrt(3) / 4, so the centres are at -1 / sqrt(3) and sqrt(3).
ok on 1 train kmeans rows.csv --target y --clusters 2 -o kmeans.h5
figures kmeans kmeans.h5
has kmeans/cluster-sizes.svg '>30<' '>10<'
has kmeans/cluster-profiles.svg 'x, [01]: -0.6<' 'x, [01]: 1.7<' 'z, 0: 0<'

ok on 1 train pca rows.csv --target y -o pca.h5
figures pca pca.h5 rows.csv
has pca/loadings.svg 'x, 1: 1<' 'z, 1: 0<'
same "$(grep -o '<title>a</title>' pca/projection.svg | wc -l)" 20
same "$(grep -o '<title>a</title>' pca/projection-2.svg | wc -l)" 20

ok on 1 train umap penguins.csv --target species --iterations 20 -o umap.h5
ok on 1 predict umap.h5 -o places.h5
figures umap umap.h5 places.h5 penguins.csv
for figure in embedding embedding-2 embedding-3; do
    same "$(grep -o '<title>Gentoo</title>' umap/$figure.svg | wc -l)" 124
done

printf 'user,item,rating\nlow,<b>,0\nlow,good,2\nhigh,good,5\n' >ratings.csv
ok on 1 train als ratings.csv --rank 2 -o als.h5
figures als ratings.csv als.h5 --ratings
has als.html '25% of the cells empty'
same "$(grep -o '<title>[a-z]*, [^<]*' als/ratings.svg | cut -c 8- | paste -s -d '|')" \
    'high, good: 5|low, good: 2|low, &#60;b&#62;: 0'
has als/item-similarity.svg 'good, good: 1<'
