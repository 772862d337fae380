#!/bin/bash
# Column options mean the same for text and HDF5, and several files are one table.
# shellcheck source=tests/support/jobs.sh
. "$(dirname "$0")/../support/jobs.sh"

model() { # RANKS NAME ARGS...: trains a small forest
    ok on "$1" train forest --trees 5 -o "$2.h5" "${@:3}"
}

same_model() {
    same "$(dump "$1.h5" /model)" "$(dump "$2.h5" /model)"
}

awk -F, -v OFS=, '{ print $0, NR == 1 ? "tag" : "p" NR, NR == 1 ? "w" : NR % 3 + 1 }' \
    penguins.csv >all.csv
ok on 2 import all.csv -o all.h5
options=(--target species --drop sex --categorical year --weight w --keep tag)
model 1 text all.csv "${options[@]}"
model 3 stored all.h5 "${options[@]}"
same_model text stored
same "$(shape text.h5 /model/importance)" 6
model 1 unweighted all.csv --target species --drop sex,w,tag --categorical year
[[ $(dump text.h5 /model) != "$(dump unweighted.h5 /model)" ]] || fail "--weight changed nothing"

# Each file lacks some classes and categories, and the last has its columns in another order.
head -n 101 all.csv >first.csv
sed -n '1p;102,103p' all.csv >second.csv
sed '2,103d' all.csv | awk -F, -v OFS=, '{ swapped = $2; $2 = $4; $4 = swapped; print }' >third.csv
ok on 1 import second.csv -o second.h5
model 3 parts first.csv second.h5 third.csv "${options[@]}"
same_model text parts

ok on 1 predict text.h5 all.csv --keep tag,year -o whole.csv
has whole.csv '^tag,year,prediction,' '^p2,2007,Adelie,'
ok on 3 predict text.h5 first.csv second.h5 third.csv --keep tag,year -o parts.csv
cmp whole.csv parts.csv || fail "predictions differ"
ok on 2 predict text.h5 all.h5 --keep tag -o kept.h5
same "$(shape kept.h5 /tag)" 344

# A column of numbers in one file and of words in the other is categories in both.
printf 'size,y\n1,a\n2,b\n' >numbers.csv
printf 'size,y\nbig,b\nsmall,a\n' >words.csv
model 2 mixed numbers.csv words.csv --target y
same "$(shape mixed.h5 /schema/categories/1)" 4

# Sentences are counted by their words unasked, in every file if the first has them.
awk 'BEGIN { print "message,kind,y"; for (i = 0; i < 40; i++)
    print "note n" i " is all about " (i % 2 ? "prizes" : "lunch") ",one of a few long kinds " i % 3 "," i % 2 }' \
    >notes.csv
head -n 4 notes.csv >few_notes.csv
model 1 asked notes.csv few_notes.csv --target y --text message
model 3 unasked notes.csv few_notes.csv --target y
has "$err" "'message' looks like sentences"
same_model asked unasked
same "$(shape unasked.h5 /schema/categories/1)" 3
ok on 1 import notes.csv -o notes.h5
model 1 wordless notes.h5 --target y --drop message
same "$(shape wordless.h5 /model/importance)" 1
model 1 whole notes.csv --target y --categorical message
same "$(shape whole.h5 /schema/categories/1)" 40

# Long names that recur are categories, though the first 200 all differ. Gaps are no such names.
awk 'BEGIN { print "product,remark,y"; for (i = 0; i < 2500; i++)
    print "steel bolt of size s" i % 250 "," (i < 100 ? "what they said was w" i : "NA") "," i % 2 }' \
    >products.csv
model 1 asked products.csv --target y --categorical product --text remark
model 3 unasked products.csv --target y
same_model asked unasked
same "$(grep -o "'[a-z]*' looks like sentences" "$err")" "'remark' looks like sentences"

# A model remembers what marked a gap.
printf 'x,y\n1,0\n2,0\n8,1\n9,1\n-999,1\n-999,1\n' >sentinel.csv
ok on 1 train tree sentinel.csv --target y --missing -999 -o sentinel.h5
ok on 1 import sentinel.csv -o sentinel_raw.h5
for data in sentinel.csv sentinel_raw.h5; do
    ok on 1 evaluate sentinel.h5 $data --json
    holds "$(json accuracy) == 1"
done

# With balance, the rare class wins a leaf that it shares with twice as many of the common one.
printf 'x,y\n0,a\n0,a\n0,b\n1,a\n1,a\n1,a\n1,a\n' >rare.csv
ok on 1 train tree rare.csv --target y --balance -o rare.h5
ok on 1 predict rare.h5 rare.csv -o rare_out.csv
same "$(sed -n 2p rare_out.csv | cut -d, -f1)" b

cut -d, -f1-5 second.csv >narrow.csv
refused 1 "narrow.csv has no column 'body_mass_g'" on 2 train tree first.csv narrow.csv --target species -o m.h5
refused 1 "narrow.csv has no column 'body_mass_g'" on 1 train tree narrow.csv first.csv --target species -o m.h5
refused 1 "no column 'yaer'; did you mean 'year'" on 2 train tree all.h5 --target species --drop yaer -o m.h5
refused 1 "weight of row 4 is missing" on 2 train tree all.h5 --target species --weight body_mass_g -o m.h5
refused 2 "needs a target of classes" on 1 train tree penguins.csv --target bill_depth_mm --balance -q -o m.h5

# Grams drown millimetres, unless the columns are scaled.
ok on 1 train kmeans penguins.csv -o grams.h5
has "$err" "'body_mass_g' has 99% of the variance"
ok on 1 train kmeans penguins.csv --scale standard -o scaled.h5
! grep 'of the variance' "$err" || fail "scaled columns were called uneven"

# Addresses pass for sentences. Their rare words must not spoil the fit of y = x + noise, whose r2 is 0.8.
awk 'BEGIN {
    print "address,x,y"
    for (i = 0; i < 2000; i++)
        print 10 + i * 7919 % 691, "street" i * i % 397, "Road town" i % 53, "County," i % 101 "," i % 101 + (i * i * 31 % 1009) / 20
}' >houses.csv
ok on 1 train linear houses.csv --target y --validate 0.25 -o houses.h5 --json
has "$err" "--l2 is 10"
holds "$(json validation_r2) > 0.75"
ok on 1 train linear houses.csv --target y --validate 0.25 --l2 0 -o houses.h5 --json
holds "$(json validation_r2) < 0.65"
ok on 1 train linear houses.csv --target y --drop address -o houses.h5
same "$(attribute houses.h5 /run/l2)" 0
