#!/bin/bash
# A later file gives a model the values that it was trained on, or is refused.
# shellcheck source=tests/support/jobs.sh
. "$(dirname "$0")/../support/jobs.sh"

is_perfect() { # MODEL DATA
    ok on 1 evaluate "$@" --json
    holds "$(json accuracy) == 1"
}

printf 'y,t\na,good day\nb,bad day\n' >text.csv
ok on 1 train tree text.csv --target y --text t -o m.h5
ok on 1 import text.csv --target y -o uncounted.h5
refused 1 "no counts of the words in column 't'" on 2 predict m.h5 uncounted.h5 -o out.csv
ok on 1 import text.csv --target y --text t -o counted.h5
is_perfect m.h5 counted.h5
ok on 1 train tree text.csv --target y -o m.h5
refused 1 "column 't', which the model takes whole" on 2 predict m.h5 counted.h5 -o out.csv

printf '0 0:1 1:1\n1 0:1 1:5\n' >zero.svm
printf '0 1:1 2:1\n1 1:5 3:1\n' >one.svm
ok on 1 train tree zero.svm -o m.h5
ok on 1 import one.svm -o one.h5
refused 1 "again with --first-index 0" on 1 evaluate m.h5 one.h5
refused 1 "again with --first-index 0" on 1 train tree zero.svm one.h5 -o m.h5
ok on 2 train tree zero.svm one.svm --drop 1 -o m.h5
same "$(shape m.h5 /model/importance)" 3

# An id, the target and two features, with no header.
printf '7,a,1,5\n8,b,2,5\n' >all.csv
ok on 1 train tree all.csv --target 2 --drop 1 -o m.h5
cut -d, -f1,3,4 all.csv >shifted.csv
refused 1 "needs all 4 of the training file, or just the 2" on 1 predict m.h5 shifted.csv -o out.csv
cut -d, -f3,4 all.csv >features.csv
ok on 1 predict m.h5 features.csv -o out.csv
same "$(cut -d, -f1 out.csv | paste -sd' ')" "prediction a b"

printf 'k,y\n1,a\n2,b\n' >whole.csv
printf 'k,y\n1.0,a\n2.0,b\n' >pointed.csv
ok on 1 train tree whole.csv --target y --categorical k -o m.h5
is_perfect m.h5 pointed.csv
ok on 1 train tree pointed.csv --target y --categorical k -o m.h5
is_perfect m.h5 whole.csv

printf 'k,id\n1,5\n2,9007199254740993\n' >ids.csv
ok on 1 import ids.csv -o ids.h5
refused 1 "'id' has whole numbers near" on 2 train tree ids.csv --target id -o m.h5
refused 1 "'id' has whole numbers near" on 2 import ids.h5 --keep id -o kept.h5
refused 1 "'id' has whole numbers near" on 1 import ids.h5 --categorical id -o kept.h5
ok on 1 train tree ids.csv --target id --categorical id -o m.h5
ok on 1 predict m.h5 ids.csv -o out.csv
has out.csv '^9007199254740993,'

# Classes such as 01 keep their spelling wherever they stand, and are still numbers to a regression.
awk 'BEGIN { print "x,y"; for (i = 0; i < 900; i++) printf "%d,%02d\n", i / 300, 11 - int(i / 300) }' >padded.csv
ok on 3 train tree padded.csv --target y -o m.h5
ok on 1 predict m.h5 padded.csv -o out.csv
has out.csv '^prediction,probability_09,' '^09,'
is_perfect m.h5 padded.csv
ok on 1 train linear padded.csv --target y -o m.h5
ok on 1 evaluate m.h5 padded.csv --json
holds "$(json rmse) < 1e-6"
awk 'BEGIN { print "x,y"; for (i = 0; i < 40; i++) printf "%d,%03d\n", i, i }' >codes.csv
ok on 1 train tree codes.csv --target y -o m.h5
has "$err" 'the task is to regress'
ok on 1 train tree codes.csv --target y --task classify -o m.h5
ok on 1 predict m.h5 codes.csv -o out.csv
has out.csv '^007,'

# Accents apart from their letters, as macOS writes them, are the same text, and are kept as given.
composed=$'caf\xC3\xA9' decomposed=$'cafe\xCC\x81'
printf '%s,y\n%s,%s\ntea,tea\n' "$composed"{,,} >composed.csv
printf '%s,y\n%s,%s\ntea,tea\n' "$decomposed"{,,} >decomposed.csv
ok on 1 train tree composed.csv composed.csv --target y -o clean.h5
ok on 2 train tree decomposed.csv composed.csv --target y -o model.h5
same "$(dump model.h5 /schema)" "$(dump clean.h5 /schema)"
ok on 1 evaluate model.h5 decomposed.csv --positive "$decomposed" --json
holds "$(json accuracy) == 1"
ok on 1 predict model.h5 decomposed.csv --keep "$composed" -o out.csv
same "$(cut -d, -f1,2 out.csv | xargs)" "$decomposed,prediction $decomposed,$composed tea,tea"

# A bare 12.5 may have been meant as the 12.5% of training, and the reverse.
printf 'rate,x,y\n10%%,1,1.5\n20%%,3,2.5\n40%%,2,4.5\n50%%,7,5.5\n' >percent.csv
printf 'x,rate,extra\n1,0.3,5%%\n' >bare.csv
ok on 1 train linear percent.csv --target y -o percent.h5
ok on 1 predict percent.h5 percent.csv -o later.csv
! grep -q signs "$err" || fail "the same percentages drew a warning"
ok on 2 predict percent.h5 bare.csv -o later.csv
same "$(grep signs "$err")" \
    "shoal: warning: column 'rate' had % signs in training, but has none here; 12.5% is the same as 0.125, and not 12.5"
holds "($(tail -n 1 later.csv) - 3.5) ^ 2 < 1e-10"
tr -d % <percent.csv >plain.csv
ok on 1 train linear plain.csv --target y -o plain.h5
ok on 1 evaluate plain.h5 percent.csv
has "$err" "'rate' has % signs, but had none in training"
ok on 2 train linear percent.csv plain.csv --target y -o both.h5
has "$err" "'rate' had % signs in the first file, but has none here"
ok on 1 train linear percent.csv percent.csv --target y -o both.h5
! grep -q signs "$err" || fail "files with the same percentages drew a warning"
