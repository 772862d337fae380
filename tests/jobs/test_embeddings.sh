#!/bin/bash
# The target beside an embedding, the embedding as text, and new rows.
# shellcheck source=tests/support/jobs.sh
. "$(dirname "$0")/../support/jobs.sh"

for algorithm in tsne umap; do
    ok on 3 train $algorithm penguins.csv --target species --scale standard -o kept.h5
    ok on 1 train $algorithm penguins.csv --drop species --scale standard -o dropped.h5
    ok on 2 predict kept.h5 -o kept.csv
    ok on 1 predict dropped.h5 -o dropped.csv
    same "$(head -n 1 kept.csv)" component_1,component_2,target
    same "$(cut -d, -f1,2 kept.csv)" "$(cat dropped.csv)"
    same "$(tail -n +2 kept.csv | cut -d, -f3)" "$(tail -n +2 penguins.csv | cut -d, -f1 | tr -d '"')"

    ok on 2 predict kept.h5 penguins.csv -o again.csv
    same "$(cat again.csv)" "$(cat dropped.csv)"

    refused 2 'no --validate' on 1 train $algorithm penguins.csv --validate 0.2 -o held.h5
    refused 2 'predict places them' on 1 evaluate kept.h5 penguins.csv
done

# A row with no target keeps its place.
ok on 2 train umap penguins.csv --target sex -o gaps.h5
ok on 1 predict gaps.h5 -o gaps.csv
same "$(wc -l <gaps.csv) $(grep -c -E ',("")?$' gaps.csv)" '345 11'

ok on 1 train pca penguins.csv -o pca.h5
refused 2 'needs the DATA' on 1 predict pca.h5 -o pca.csv

head -n 2 penguins.csv >one.csv
refused 1 'takes from 2 to' on 2 train tsne one.csv -o one.h5
