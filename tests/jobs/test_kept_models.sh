#!/bin/bash
# Models that earlier versions wrote still open, and predict what they did then.
kept=$(realpath "$(dirname "$0")/../kept_models")
# shellcheck source=tests/support/jobs.sh
. "$(dirname "$0")/../support/jobs.sh"

# agree KEPT NEW TOLERANCE: labels are equal, and numbers differ only as CPUs round.
agree() {
    same "$(wc -l <"$2") $(head -n 1 "$2")" "$(wc -l <"$1") $(head -n 1 "$1")"
    paste <(tr , '\n' <"$1") <(tr , '\n' <"$2") | awk -F '\t' -v tolerance="$3" '
        function size(x) { return x < 0 ? -x : x }
        $1 "" == $2 "" { next }
        $1 !~ /^-?[0-9]/ || $2 !~ /^-?[0-9]/ || size($1 - $2) > tolerance * (1 + size($1)) {
            print $2 " was " $1; is_wrong = 1
        }
        END { exit is_wrong }' || fail "the predictions are not those of $1"
}

for model in "$kept"/*/*.h5; do
    data=${model%/*}/table.csv tolerance=1e-4
    [[ $model != */als.h5 ]] || data=${model%/*}/ratings.csv
    [[ $model != */tsne.h5 && $model != */umap.h5 ]] || tolerance=0.01 # they place rows by descent
    ok on 1 predict "$model" "$data" -o best.csv
    agree "${model%.h5}.csv" best.csv $tolerance
    SHOAL_ISA=baseline ok on 1 predict "$model" "$data" -o baseline.csv
    agree "${model%.h5}.csv" baseline.csv $tolerance
    ok on 1 show "$model"
    ok on 1 report "$model" -o report.html
done
