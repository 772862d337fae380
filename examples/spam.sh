#!/bin/bash
# What tells spam from other mail? Leaves its models and report.html in spam-study/.
#
#   examples/spam.sh [DATA.csv [TARGET]]      The target is the last column unless it is named.
# shellcheck source=examples/common.sh
. "$(dirname "$0")/common.sh"

file=${1:-$root/data/spambase.csv}
target=${2:-$(head -n 1 "$file" | tr -d '"\r' | awk -F '[,;\t] *' '{ print $NF }')}
data=("$file" --target "$target")
mkdir -p spam-study

shoal train tree "${data[@]}" --criterion entropy --depth 9 -o spam-study/tree.h5
shoal evaluate spam-study/tree.h5 "$file" -o spam-study/tree-on-training-rows.h5
shoal train tsne "${data[@]}" --scale log1p -o spam-study/map.h5
shoal tune tree "${data[@]}" --criterion entropy --grid depth=1..20 --score accuracy \
    -o spam-study/depths.h5
shoal tune forest "${data[@]}" --criterion entropy --trees 200 --grid depth=20 --score accuracy \
    -o spam-study/forest.h5
shoal train adaboost "${data[@]}" --rounds 15 -o spam-study/adaboost.h5
shoal report spam-study/{tree,tree-on-training-rows,map,depths,forest,adaboost}.h5 \
    --title 'What tells spam from mail' -o spam-study/report.html
