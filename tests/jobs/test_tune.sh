#!/bin/bash
# tune's scores are those of train and evaluate on the same folds, on any number of ranks.
# shellcheck source=tests/support/jobs.sh
. "$(dirname "$0")/../support/jobs.sh"

values() {
    h5dump --format=%.17g --noindex --width=1 --dataset="$2" --output="$work/values" "$1" >/dev/null
    tr -d ' ,' <"$work/values" | grep .
}

# by_hand DATA KEY ARGS... checks the first fold of sweep.h5's last candidate, which ARGS train.
by_hand() {
    local data=$1 key=$2 folds
    folds=$(attribute sweep.h5 /sweep/folds)
    values sweep.h5 /sweep/fold | awk 'NR == FNR { fold[NR + 1] = $1; next }
        FNR == 1 || fold[FNR] == 0 { print >"held.csv" }
        FNR == 1 || fold[FNR] != 0 { print >"rest.csv" }' - "$data"
    ok on 1 train "${@:3}" rest.csv -o hand.h5
    for pair in validation:held training:rest; do
        ok on 1 evaluate hand.h5 "${pair#*:}.csv" -o scores.h5
        same "$(attribute scores.h5 "/metrics/$key")" \
            "$(values sweep.h5 "/sweep/${pair%:*}_by_fold" | tail -n "$folds" | sed -n 1p)"
    done
}

# Every tenth penguin has a tag and a word of its own, which no other fold may know of.
awk -F, -v OFS=, 'NR == 1 { print $0, "tag", "note"; next }
    { print $0, NR % 10 ? "plain" : "tag" NR, NR % 10 ? "seen on " $2 : "word" NR }' \
    penguins.csv >tagged.csv
data=(--target species --text note)
ok on 1 tune bayes tagged.csv "${data[@]}" --grid smoothing=0.5,2 --score log_loss -o sweep.h5
by_hand tagged.csv log_loss bayes "${data[@]}" --smoothing 2
ok on 1 tune svm tagged.csv --target year --task regress --drop note --grid cost=10..1000:x10 -o sweep.h5
by_hand tagged.csv rmse svm --target year --task regress --drop note --cost 1000
ok on 1 tune logistic penguins.csv --target island --grid balance=no,yes --score f1 -o sweep.h5
by_hand penguins.csv f1 logistic --target island --balance
ok on 1 tune boost penguins.csv --target island --bins 4 --grid rounds=2,5 --score log_loss -o sweep.h5
by_hand penguins.csv log_loss boost --target island --bins 4 --rounds 5
ok on 1 tune kmeans penguins.csv --grid clusters=1..3 --scale standard --folds 3 -o sweep.h5
by_hand penguins.csv silhouette kmeans --clusters 3 --scale standard
ok on 1 train kmeans penguins.csv --clusters 3 --scale standard -o whole.h5
same "$(values sweep.h5 /sweep/inertia | tail -n 1)" "$(attribute whole.h5 /metrics/inertia)"

awk 'BEGIN { print "user,item,rating"; for (i = 0; i < 900; i++)
    print (i < 880 ? i % 40 : i) "," int(i / 40) "," (i * i % 7) + 1 }' >ratings.csv
ok on 1 tune als ratings.csv --grid rank=2,3 --iterations 3 -o sweep.h5
by_hand ratings.csv rmse als --rank 3 --iterations 3
ok on 1 tune als ratings.csv --implicit --rank 2 --iterations 2 -o sweep.h5 --json
same "$(json score)" ndcg_at_10

# The winner is train's model, the earliest of equals, and the same however the work is shared.
search=(tune tree bayes logistic tagged.csv "${data[@]}" --grid "tree:depth=1,30,40" --iterations 3)
ok on 1 "${search[@]}" -o one.h5
for way in "3 auto" "2 rows"; do
    ok on "${way% *}" "${search[@]}" --share "${way#* }" -o many.h5
    same "$(dump one.h5 /model; dump one.h5 /metrics)" "$(dump many.h5 /model; dump many.h5 /metrics)"
    for array in fold training_by_fold validation_by_fold; do
        same "$(values one.h5 /sweep/$array)" "$(values many.h5 /sweep/$array)"
    done
done
ok on 1 tune tree penguins.csv --target species --grid depth=1,30,40 -o sweep.h5 --json
same "$(json options)" depth=30
ok on 1 train tree penguins.csv --target species --depth 30 -o tree.h5
same "$(dump sweep.h5 /model; dump sweep.h5 /schema)" "$(dump tree.h5 /model; dump tree.h5 /schema)"
same "$(values sweep.h5 /metrics/confusion | awk '{ n += $1 } END { print n }')" 344
# With too many candidates to keep their predictions, the winner's are made again.
ok on 2 tune tree penguins.csv --target species --grid depth=30..4000 --folds 5 -o again.h5
same "$(dump sweep.h5 /metrics)" "$(dump again.h5 /metrics)"
ok on 1 predict sweep.h5 penguins.csv -o labels.csv
ok on 1 show sweep.h5
has "$out" '^leaderboard' 'tree +depth=40'

# Each class's rows are spread evenly.
same "$(tail -n +2 penguins.csv | cut -d, -f1 | paste - <(values sweep.h5 /sweep/fold) | sort |
    uniq -c | awk '{ print $2, $1 }' | sort -u | xargs)" \
    "Adelie 30 Adelie 31 Chinstrap 13 Chinstrap 14 Gentoo 24 Gentoo 25"

# A planted leak: a patient's rows are alike, and the label is chance.
awk 'BEGIN { print "patient,day,x,y"; s = 1; for (p = 0; p < 120; p++) { s = s * 75 % 65537
    for (v = 0; v < 5; v++) print "p" p "," (v + 9) "/1/2024," p + v / 100 "," (s % 16 < 8 ? "a" : "b") } }' >leak.csv
leak=(tune knn leak.csv --target y --neighbors 1 --json -o sweep.h5)
ok on 1 "${leak[@]}" --drop patient,day
holds "$(json validation) > 0.98"
ok on 2 "${leak[@]}" --drop day --group patient
holds "$(json validation) < 0.65"
same "$(values sweep.h5 /sweep/fold | uniq -c | awk '$1 % 5' | wc -l)" 0
ok on 1 "${leak[@]}" --drop patient,day --ordered
same "$(values sweep.h5 /sweep/fold | uniq -c | xargs)" "100 -1 100 0 100 1 100 2 100 3 100 4"
holds "$(json validation) < 0.65"
ok on 1 "${leak[@]}" --drop patient --time day --dates day-first --folds 4
same "$(values sweep.h5 /sweep/fold | sed -n 1,6p | xargs)" "-1 0 1 2 3 -1"

# A range keeps every digit, a repeated value is tried once, and a rare class is pointed out.
(cat penguins.csv; tail -n 1 penguins.csv | sed 's/Chinstrap/Rare/') >rare.csv
ok on 1 tune tree rare.csv --target species -o sweep.h5 \
    --grid seed=123456789012345..123456789012347,123456789012346
has "$err" "the class 'Rare' has fewer rows than the 5 folds"
same "$(values sweep.h5 /sweep/grid/seed | tr -d '"' | xargs)" "$(seq -s ' ' 123456789012345 123456789012347)"

# A candidate that fails does not sink the rest.
ok on 2 tune all penguins.csv --target species --folds 2 --score log_loss \
    --grid tree:criterion=variance,gini -o sweep.h5
has "$out" 'tree +criterion=gini' 'tree criterion=variance +.' 'svm +it gives no probabilities' \
    'linear +it predicts numbers'
holds "$(wc -l <"$err") < 5"

awk 'BEGIN { for (i = 0; i <= 20000; i++) print i % 2, i % 3 + 1 ":1" }' >long.svm
ok on 1 tune all long.svm --folds 2 --trees 1 --rounds 1 -o sweep.h5
has "$out" 'knn +it is slow beyond 20000 rows'

tree=(on 1 tune tree penguins.csv --target species -o no.h5)
refused 2 "did you mean 'depth'" "${tree[@]}" --grid dept=1..3
refused 2 'takes a whole number' on 1 tune tree absent.csv --grid depth=3,deep -o no.h5
refused 2 'more than 10000' "${tree[@]}" --grid depth=1..1e15
refused 2 'more than 10000' "${tree[@]}" --grid depth=1..200 --grid min-leaf=1..200
refused 2 'too large to count' "${tree[@]}" --grid seed=9007199254740993..9007199254740995
refused 2 'both alone and in --grid' "${tree[@]}" --scale standard --grid scale=none,log1p
refused 2 'rising range' "${tree[@]}" --grid depth=5..1
refused 2 'not a score of classes' "${tree[@]}" --score rmse
refused 1 '5 folds need at least 5 groups' "${tree[@]}" --group island
refused 1 'not a number or a date' "${tree[@]}" --time island
refused 2 "did you mean 'forest'" on 1 tune tree forst penguins.csv -o no.h5
refused 2 'patience' on 1 tune boost penguins.csv --patience 3 -o no.h5
