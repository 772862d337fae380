#!/bin/bash
# Which items do the same people like? Leaves its models and report.html in ratings-study/.
#
#   examples/ratings.sh [RATINGS [OPTION...]]      The options say how to read it, such as --matrix.
#
# The models are checked on the validate.txt beside the ratings, or else on a tenth of them.
# shellcheck source=examples/common.sh
. "$(dirname "$0")/common.sh"

mkdir -p ratings-study
ratings=ratings-study/ratings.h5 held_out=0.1 penalties=(auto) models=()
if (($#)); then
    shoal import --ratings "$@" -o $ratings
    [[ ! -f $(dirname "$1")/validate.txt ]] || held_out=$(dirname "$1")/validate.txt
    penalties=(100 auto) # a fixed one, for ratings from -10 to 10, beside the one that suits the data
else
    shoal generate ratings --rows 200000 --users 5000 --items 100 -o $ratings
fi

for l2 in "${penalties[@]}"; do
    models+=("ratings-study/als-l2-$l2.h5")
    shoal train als $ratings --rank 10 --init svd --iterations 20 --biases no --l2 "$l2" \
        --validate "$held_out" -o "${models[-1]}"
done
shoal report $ratings "${models[@]}" --title 'Ratings and similar items' -o ratings-study/report.html
