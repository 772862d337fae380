#!/bin/bash
# usage: sweep.sh FOLDER VALUE,VALUE... [SBATCH_OPTIONS] -- COMMAND ARGS...
#
# Submits a job array that runs the command once for each value, which stands in place of {}, and
# writes FOLDER/VALUE.h5. When all have succeeded, FOLDER/report.html compares them.
#
#   sweep.sh depths 4,8,16 --ntasks=32 -- train boost data.h5 --depth {} --validate 0.2
#   sweep.sh rivals forest,boost,svm --ntasks=32 -- tune {} data.h5
# shellcheck source=slurm/submit.sh
. "$(dirname "$(realpath "$0")")/submit.sh"

[[ ${1:-} != -h && ${1:-} != --help ]] || usage 0
(($# > 3)) || usage 2
folder=$1 list=$2
shift 2
while (($#)) && [[ $1 != -- ]]; do
    sbatch_options+=("$1")
    shift
done
(($# > 1)) || usage 2
shift
[[ $* == *{}* ]] || fail "the command has no {} for the values to stand in"
[[ $folder != *{}* ]] || fail "the folder's name cannot hold {}"

IFS=, read -r -a values <<<"$list"
((${#values[@]} >= 1 && ${#values[@]} <= 100)) || fail "a report compares from 1 to 100 values"
declare -A is_seen
results=()
for value in "${values[@]}"; do
    [[ -n $value && $value != */* && -z ${is_seen[$value]:-} ]] ||
        fail "'$value' cannot name a file of its own"
    is_seen[$value]=yes
    results+=("$folder/$value.h5")
done

submit sweep '' --array="0-$((${#values[@]} - 1))" --output="${folder//%/%%}/task-%a.log" -- \
    --each="$list" "$@" -o "$folder/{}.h5"
submit report "$job" -- report "${results[@]}" -o "$folder/report.html"
