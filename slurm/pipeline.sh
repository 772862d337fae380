#!/bin/bash
# usage: pipeline.sh FOLDER --train FILE --test FILE --target COLUMN [OPTIONS] [-- SBATCH_OPTIONS]
#
# Submits jobs that import the data, train a forest, k-means, PCA and ALS side by side, evaluate the
# forest on the test file, and draw FOLDER/report.html. A failure cancels what depends on it.
#
#   --ratings FILE    what ALS trains on; without it there is no ALS
#   --import WORDS    more options for importing the training file, such as '--drop id'
#   --forest WORDS    more options for that algorithm; so too --kmeans, --pca and --als
# shellcheck source=slurm/submit.sh
. "$(dirname "$(realpath "$0")")/submit.sh"

declare -A given=([train]='' [test]='' [target]='' [ratings]=''
    [import]='' [forest]='' [kmeans]='' [pca]='' [als]='')
while (($#)); do
    name=${1#--} name=${name%%=*}
    case $1 in
    -h | --help) usage 0 ;;
    --) sbatch_options=("${@:2}") && break ;;
    -*)
        [[ ${given[${name:--}]+known} ]] || fail "there is no option $1; sbatch's go after --"
        [[ $1 == *=* || $# -gt 1 ]] || fail "$1 needs a value"
        if [[ $1 == *=* ]]; then given[$name]=${1#*=}; else given[$name]=$2 && shift; fi
        ;;
    *) if [[ -z $folder ]]; then folder=$1; else usage 2; fi ;;
    esac
    shift
done
[[ -n $folder && -n ${given[train]} && -n ${given[test]} && -n ${given[target]} ]] || usage 2

results=() last_jobs=''

# train ALGORITHM DATA AFTER
train() {
    local words
    read -r -a words <<<"${given[$1]}"
    submit "$1" "$3" -- train "$1" "$2" "${words[@]}" -o "$folder/$1.h5"
    results+=("$folder/$1.h5") last_jobs+=:$job
}

read -r -a words <<<"${given[import]}"
submit import '' -- import "${given[train]}" --target "${given[target]}" "${words[@]}" \
    -o "$folder/table.h5"
imported=$job

train forest "$folder/table.h5" "$imported"
submit evaluate "$job" -- evaluate "$folder/forest.h5" "${given[test]}" -o "$folder/scores.h5"
results+=("$folder/scores.h5") last_jobs+=:$job
train kmeans "$folder/table.h5" "$imported"
train pca "$folder/table.h5" "$imported"

if [[ -n ${given[ratings]} ]]; then
    submit import-ratings '' -- import --ratings "${given[ratings]}" -o "$folder/ratings.h5"
    train als "$folder/ratings.h5" "$job"
fi

submit report "${last_jobs#:}" -- report "${results[@]}" -o "$folder/report.html"
