#!/bin/bash
# predict --explain, from file to file.
# shellcheck source=tests/support/jobs.sh
. "$(dirname "$0")/../support/jobs.sh"

# adds_up FILE PARTS TOTAL: in every row, the columns whose names match PARTS add up to TOTAL, an
# expression in which cell["name"] is a cell.
adds_up() {
    awk -F, -v parts="$2" '
        NR == 1 { split($0, names); next }
        { sum = 0
          for (i = 1; i <= NF; i++) { cell[names[i]] = $i; if (names[i] ~ parts) sum += $i }
          total = '"$3"'
          if ((sum - total)^2 > 1e-18 * (1 + total^2)) wrong++ }
        END { exit wrong || NR < 300 }' "$1" || fail "$2 do not add up to $3 in $1"
}
all='^(baseline|contribution_)'

ok on 1 train forest penguins.csv --target species --trees 10 -o species.h5
ok on 1 predict species.h5 penguins.csv --explain -o species.csv
has "$err" 'add up to the probability of each class'
has species.csv ',baseline_Adelie,' ',contribution_island_Gentoo,'
adds_up species.csv "$all.*Gentoo" 'cell["probability_Gentoo"]'
ok on 3 predict species.h5 penguins.csv --explain -o three.csv
cmp species.csv three.csv
ok on 1 predict species.h5 penguins.csv --explain -o why.h5
same "$(shape why.h5 /baseline)" "344, 3"
same "$(shape why.h5 /contribution)" "344, $((3 * $(shape why.h5 /columns)))"
same "$(attribute why.h5 /run/attribution)" shapley

ok on 1 train tree penguins.csv --target sex --depth 4 -o sex.h5
ok on 1 predict sex.h5 penguins.csv --explain --positive female --attribution path -o sex.csv
has "$err" "probability of 'female'"
adds_up sex.csv "$all" 'cell["probability_female"]'

for model in "forest --trees=5" "tree --bins=exact" "adaboost --depth=3"; do
    name=${model% *}-mass
    ok on 1 train "${model% *}" "${model#* }" penguins.csv --target body_mass_g -o "$name.h5"
    ok on 1 predict "$name.h5" penguins.csv --explain -o "$name.csv"
    adds_up "$name.csv" "$all" 'cell["prediction"]'
done

for algorithm in boost adaboost; do
    ok on 1 train $algorithm penguins.csv --target sex --rounds 5 -o $algorithm.h5
    for class in male female; do
        why=$algorithm-$class.csv chance="cell[\"probability_$class\"]"
        ok on 1 predict $algorithm.h5 penguins.csv --explain --positive $class -o $why
        adds_up $why "$all" "log($chance / (1 - $chance))"
    done
done

ok on 1 train kmeans penguins.csv -o clusters.h5
refused 2 'for tree models, not kmeans' on 1 predict clusters.h5 penguins.csv --explain -o no.csv
refused 2 'needs --explain' on 1 predict sex.h5 penguins.csv --attribution path -o no.csv
