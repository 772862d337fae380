#!/bin/bash
# Tree models and their scores, on values whose squares or sums leave the range of float64.
# shellcheck source=tests/support/jobs.sh
. "$(dirname "$0")/../support/jobs.sh"

# table EXPONENT [LAST]: x and y are in units of 10^EXPONENT. A last row of no weight has y = LAST.
table() {
    awk -v e="$1" -v last="${2:-0}" 'BEGIN {
        print "x,w,y"
        for (i = 0; i < 60; i++) printf "%.2fe%d,1,%.2fe%d\n", i / 4, e, (i > 30) + i % 3 / 4, e
        print "0,0," last }'
}

# scores ALGORITHM OPTION NAME: trains on t.csv, and prints the first NAME of its history, then rmse.
scores() {
    ok on 1 train "$1" t.csv --target y --weight w "$2" -o t.h5
    h5dump --format=%.5e --noindex --dataset="/history/$3" --start=0 --count=1 t.h5 |
        grep -o -E '[0-9.]+e[-+][0-9]+'
    ok on 1 evaluate t.h5 t.csv --weight w -o scores.h5
    attribute scores.h5 /metrics/rmse
}

for model in 'forest --trees=5 oob_rmse' 'adaboost --rounds=5 training_rmse'; do
    read -r -a words <<<"$model"
    table 0 >t.csv
    mapfile -t plain < <(scores "${words[@]}")
    for case in '250 0' '-250 0' '0 1e200'; do
        read -r exponent last <<<"$case"
        table "$exponent" "$last" >t.csv
        mapfile -t found < <(scores "${words[@]}")
        for i in 0 1; do
            holds "(${found[i]} / 1e$exponent / ${plain[i]} - 1)^2 < 1e-6"
        done
    done
done

for exponent in 250 -250; do
    table "$exponent" >t.csv
    ok on 1 train forest t.csv --target y --trees 5 -o t.h5
    ok h5dump --noindex --dataset=/model/importance t.h5
    has "$out" '^ *(1|0\.9[0-9]*), '
done

# The column's mean is saved with the model, although its sum is infinite.
printf '%s\n' x,y -1.7e308,low 1.6e308,high 1.7e308,high >t.csv
ok on 1 train tree t.csv --target y -o t.h5
ok on 1 evaluate t.h5 t.csv --json
holds "$(json accuracy) == 1"
