#!/bin/bash
# Recommendations and their scores, against sorting the predictions for all pairs.
# shellcheck source=tests/support/jobs.sh
. "$(dirname "$0")/../support/jobs.sh"
export LC_ALL=C

awk 'BEGIN { srand(1)
    for (f = split("train held all", files); f; f--) print "user,item,rating" >(files[f] ".csv")
    for (u = 100; u < 160; u++) for (i = 100; i < 190; i++) {
        row = "u" u ",0" i "," int(3 + 1.5 * sin(u) * cos(i) + rand()); x = rand()
        print row >"all.csv"
        if (x < 0.4) print row >"train.csv"
        if (x > 0.39 && x < 0.55) print row >"held.csv"
    } }'

# agree FILE FILE TOLERANCE: the same rows, with scores that close.
agree() {
    same "$(cut -d, -f1-3 "$1")" "$(cut -d, -f1-3 "$2")"
    holds "$(paste -d, "$1" "$2" | awk -F, '($4 - $8)^2 > m { m = ($4 - $8)^2 } END { print sqrt(m) }') < $3"
}

for kind in --implicit=yes --biases=no --biases=yes; do
    ok on 1 train als train.csv $kind --rank 2 --l2 3 --iterations 300 -o als.h5
    ok on 1 predict als.h5 all.csv -o predicted.csv
    paste -d, all.csv predicted.csv | sort -t, -s -k1,1 -k4,4gr |
        awk -F, -v OFS=, 'BEGIN { print "user,item,rank,score" } NR == FNR { seen[$1, $2]; next }
            !(($1, $2) in seen) && ++n[$1] <= 5 { print $1, $2, n[$1], $4 }' train.csv - >truth.csv
    ok on 1 recommend als.h5 --top 5 -o best.csv
    agree best.csv truth.csv 1e-5

    # Training has converged, so a user's ratings under a new name give that user's scores.
    sed 's/^u1/new1/' train.csv >new.csv
    ok on 1 recommend als.h5 new.csv --top 5 -o placed.csv
    same "$(cut -d, -f1,3 placed.csv | sed s/^new/u/)" "$(cut -d, -f1,3 best.csv)"
    holds "$(paste -d, placed.csv best.csv | awk -F, '{ s += ($4 - $8)^2 } END { print sqrt(s / NR) }') < 0.002"

    least=$(awk -F, 'NR > 1 { s += $3 } END { print s / (NR - 1) }' held.csv)
    [[ $kind != --implicit* ]] || least=1
    read -r recall ndcg < <(awk -F, -v least="$least" 'FNR == 1 { file++; next }
        file == 1 { seen[$1, $2] }
        file == 2 && $3 >= least && !(($1, $2) in seen) {
            wanted[$1, $2]; if (++n[$1] <= 5) ideal[$1] += 1 / log(n[$1] + 1) }
        file == 3 && ($1, $2) in wanted { r += 1 / n[$1]; g += 1 / log($3 + 1) / ideal[$1] }
        END { for (u in n) users++; printf "%.12f %.12f\n", r / users, g / users }' \
        train.csv held.csv truth.csv)
    ok on 1 evaluate als.h5 held.csv --top 5 --json
    holds "($(json recall_at_5) - $recall)^2 + ($(json ndcg_at_5) - $ndcg)^2 < 1e-20 && $recall > 0"
done

alone=$(json ndcg_at_5)
printf 'nobody,0100,5\nu100,nothing,1\n' | cat held.csv - >strange.csv
ok on 3 evaluate als.h5 strange.csv --top 5 --json -o scores.h5
same "$(json ndcg_at_5)" "$alone"
same "$(grep -c nobody "$err")" 1
printf 'user,item,rating\nnobody,nothing,5\n' >unknown.csv
ok on 1 evaluate als.h5 unknown.csv --json
! grep -q ndcg "$out" || fail "NDCG of no users"

ok on 3 recommend als.h5 --top 5 -o best3.csv
cmp best.csv best3.csv
echo 'other,nothing,4' >>new.csv
ok on 3 recommend als.h5 new.csv --top 5 -o placed3.csv
has "$err" 'left out 1 user'
cmp placed.csv placed3.csv
ok on 3 recommend als.h5 --top 5 --users u159,nobody,u101,u159 -o some.csv
has "$err" "left out 1 user .*'nobody'"
same "$(cat some.csv)" "$(grep -E '^(user|u101|u159),' best.csv)"
ok on 3 recommend als.h5 --top 5 --users u159,u101
same "$(awk '/^  u1/ { print $1 "," $2 "," $3 }' "$out")" "$(tail -n +2 some.csv | cut -d, -f1-3)"
ok on 1 generate ratings --rows 20000 --users 2000 -o many.h5
ok on 1 train als many.h5 --rank 2 --iterations 3 -o many_users.h5 --json
trained=$(json training_rmse)
same "$(json users)" 2000
ok on 1 evaluate many_users.h5 many.h5 --top 0 --json
holds "($(json rmse) / $trained - 1)^2 < 1e-6"
refused 2 'too many to print' on 1 recommend many_users.h5
ok on 2 recommend als.h5 --top 1000000000000 -o best.h5
same "$(shape best.h5 /item)" $(($(wc -l <all.csv) - $(wc -l <train.csv)))

h5dump --format=%.9g --noindex --width=1 --dataset=/model/item_factors -o factors.txt als.h5 >"$out"
tr -d ' ,' <factors.txt | grep . | paste - - | awk 'NR == 1 { x = $1; y = $2; next }
    { printf "0%d,%.9f\n", NR + 99, (x * $1 + y * $2) / sqrt((x^2 + y^2) * ($1^2 + $2^2)) }' |
    sort -t, -k2,2gr | awk -F, 'BEGIN { print "similar_to,item,rank,score" }
        NR <= 10 { print "0100," $1 "," NR "," $2 }' >truth.csv
ok on 2 recommend als.h5 --similar 0100 -o similar.csv
agree similar.csv truth.csv 1e-6

# Naming the user or the item makes the file ratings, and not a table to be read as users by items.
for naming in --user=user --item=item; do
    ok on 1 import new.csv $naming --target rating -o new.h5
    ok on 1 recommend als.h5 new.h5 --top 5 -o imported.csv
    cmp placed.csv imported.csv
    refused 2 "not ratings" on 1 train tree new.csv $naming --target rating -o no.h5
done

cut -d, -f1,2 new.csv >pairs.csv
refused 1 "need a column of ratings" on 1 recommend als.h5 pairs.csv -o no.csv
printf 'a,b,c\n1,,3\n' >matrix.csv
refused 1 "give --matrix" on 1 recommend als.h5 matrix.csv -o no.csv
refused 1 "no item '100'" on 1 recommend als.h5 --similar 100 -o no.csv
refused 1 "none of these users" on 1 recommend als.h5 --users nobody -o no.csv
refused 1 "none of these ratings" on 1 recommend als.h5 unknown.csv -o no.csv
refused 2 "only one of" on 1 recommend als.h5 new.csv --users u100 -o no.csv
ok on 1 train tree penguins.csv --target species -o tree.h5
refused 2 "for models of ratings, not tree" on 1 recommend tree.h5 -o no.csv

ok on 1 train als all.csv --rank 2 --iterations 1 -o full.h5
ok on 1 recommend full.h5 -o none.csv
same "$(cat none.csv)" user,item,rank,score
ok on 2 recommend full.h5 -o none.h5
same "$(shape none.h5 /user)" 0

# Most of these users have a few films. The ten most popular unseen ones have a recall of 0.16.
if [[ -n ${SHOAL_DATA:-} ]]; then
    awk '{ print >(NR % 5 ? "early.dat" : "late.dat") }' "$SHOAL_DATA/movietweetings/ratings.dat"
    ok on 1 train als early.dat --implicit -o tweets.h5
    ok on 1 evaluate tweets.h5 late.dat --json
    holds "$(json recall_at_10) > 0.18"
fi
