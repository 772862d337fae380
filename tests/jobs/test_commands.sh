#!/bin/bash
# Each command, its result and its file. Scores are worked out again from the predictions.
# shellcheck source=tests/support/jobs.sh
. "$(dirname "$0")/../support/jobs.sh"

SHOAL_ISA=baseline ok on 3 info --json
same "$(json ranks) $(json nodes) $(json kernels)" "3 1 baseline"

ok on 2 import penguins.csv --target species -o penguins.h5 --json
same "$(json rows) $(json columns) $(shape penguins.h5 /X)" "344 7 344, 7"
ok on 1 show penguins.h5 --json
same "$(json profile 4 name) $(json profile 4 missing) $(json profile 4 greatest)" \
    "body_mass_g 2 6300.0"

ok on 2 train forest penguins.csv --target species --trees 20 --validate 0.25 -o forest.h5 --json
same "$(json rows) $(json validation_rows) $(json classes 2)" "258 86 Gentoo"
holds "$(json validation_accuracy) > 0.95"
holds "$(json validation_accuracy) == $(attribute forest.h5 /metrics/validation_accuracy)"
same "$(attribute forest.h5 /format) $(attribute forest.h5 /algorithm)" "shoal-model forest"
same "$(attribute forest.h5 /run/trees) $(attribute forest.h5 /run/ranks)" "20 2"
same "$(shape forest.h5 /model/importance) $(shape forest.h5 /metrics/confusion)" "7 3, 3"
ok on 1 train forest penguins.h5 --trees 20 --validate 0.25 -o imported.h5
same "$(dump forest.h5 /model)" "$(dump imported.h5 /model)"
ok on 1 show forest.h5
has "$out" forest Gentoo bill_length_mm

# A tree is shown as rules, in which nothing can act on the terminal.
printf 'a\033[2Jb,y\n1,no\n2,no\n3,y\033es\n' >escapes.csv
ok on 2 train tree escapes.csv --target y -o escapes.h5
ok on 2 show escapes.h5
has "$out" 'a\?\[2Jb > 2.5 \(1 row\) -> y\?es, 100%'
ok on 1 show escapes.h5 --json
same "$(json rules 0)" "all (3 rows)"

# Columns are found by name, and the target is not needed.
ok on 1 train forest penguins.csv --target species --trees 3 --depth 1 -o weak.h5
awk -F, -v OFS=, '{ print NR == 1 ? "id" : NR, $8, $7, $6, $5, $4, $3, $2 }' penguins.csv >new.csv
ok on 3 predict weak.h5 new.csv -o verdicts.csv
same "$(head -n 1 verdicts.csv)" \
    prediction,probability_Adelie,probability_Chinstrap,probability_Gentoo
right=$(paste -d, penguins.csv verdicts.csv | awk -F, '$1 == $9' | wc -l)
ok on 2 evaluate weak.h5 penguins.csv --json -o scores.h5
holds "$(json accuracy) == $right / 344 && $right < 344"
holds "$(json log_loss) == $(attribute scores.h5 /metrics/log_loss)"
ok on 2 predict weak.h5 penguins.h5 -o verdicts.h5
same "$(shape verdicts.h5 /prediction) $(shape verdicts.h5 /probability)" "344 344, 3"
ok on 1 show verdicts.h5
has "$out" probability

# A validation file is scored as `evaluate` scores it.
ok on 1 generate numbers --rows 900 --columns 4 -o numbers.h5
ok on 2 generate numbers --rows 1000 --columns 4 -o more.h5
ok on 2 train forest numbers.h5 --trees 5 --validate more.h5 -o numbers_model.h5 --json
validated=$(json validation_rmse)
ok on 1 evaluate numbers_model.h5 more.h5 --json
same "$(json rmse)" "$validated"

ok on 1 generate blobs --rows 500 --groups 3 -o blobs.h5
ok on 1 train kmeans blobs.h5 --clusters 3 -o kmeans.h5
same "$(shape kmeans.h5 /model/centroids) $(shape kmeans.h5 /model/assignment)" "3, 20 500"
ok on 1 train kmeans blobs.h5 --init kmeans.h5:/model/centroids -o again.h5
same "$(shape again.h5 /model/centroids)" "3, 20"
ok on 1 train pca blobs.h5 --components 2 -o pca.h5
ok on 1 predict pca.h5 blobs.h5 -o map.csv
same "$(head -n 1 map.csv) $(wc -l <map.csv)" "component_1,component_2 501"

printf 'who,what,stars\nÅsa,007,5\nÅsa,7,1\nBo,007,4\nBo,7,0\n' >stars.csv
ok on 1 import stars.csv --ratings -o stars.h5
ok on 2 train als stars.h5 --rank 2 --iterations 4 --validate stars.csv -o als.h5
same "$(shape als.h5 /model/items) $(shape als.h5 /history/validation_rmse)" "2 4"
printf 'who,what\nÅsa,007\nCy,007\n' >asked.csv
ok on 1 predict als.h5 asked.csv -o ratings.csv
has "$err" "warning.*'Cy'"
same "$(grep -c '^[0-9]' ratings.csv)" 2

# Labels come back as given, except that a spreadsheet must not run one.
printf '%s\n' x,y 1,Größe '2,"a, ""b"""' 3,=1+1 4,-5 >text.csv
ok on 3 import text.csv --target y -o text.h5
ok on 3 train tree text.h5 -o text_model.h5
ok on 3 predict text_model.h5 text.h5 -o text.tsv
same "$(cut -f 1 text.tsv)" "$(printf '%s\n' prediction Größe '"a, ""b"""' "'=1+1" -5)"
