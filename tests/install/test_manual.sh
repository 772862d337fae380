#!/bin/bash
# The man page and the bash completion agree with --help.
# shellcheck source=tests/support/jobs.sh
. "$(dirname "$0")/../support/jobs.sh"
# shellcheck source=/dev/null
. "$BUILD/shoal.bash"

compopt() {
    takes_files=no
}

# offers WORD... prints what completes the last word, and then whether a file's name may.
offers() {
    local takes_files=yes
    COMP_WORDS=(shoal "$@") COMP_CWORD=$#
    _shoal shoal "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
    echo "${COMPREPLY[@]}" $takes_files
}

same "$(offers t)" 'train tune yes'
same "$(offers --v)" '--version yes'
same "$(offers --quiet train k)" 'knn kmeans yes'
same "$(offers tune a)" 'adaboost als all yes'
same "$(offers tune tree f)" 'forest yes'
same "$(offers tune svm forest --tre)" '--trees yes'
same "$(offers train forest '')" 'yes'
same "$(offers train forest --features '')" 'auto sqrt all no'
same "$(offers train forest --features =)" 'auto sqrt all no'
same "$(offers train forest --criterion = e)" 'entropy no'
same "$(offers train forest --trees '')" 'no'
same "$(offers train kmeans --init k)" 'kmeans++ yes'
same "$(offers predict -o '')" 'yes'
# shellcheck disable=SC2016
same "$(offers train '$(touch ran)' '`touch ran`')$(ls)" 'yespenguins.csv'

sed 's/\\-/-/g; s/\\&//' "$BUILD/shoal.1" >page
for topic in 'train forest' 'train als' 'tune svm' predict generate info; do
    read -r -a words <<<"$topic"
    ok "$SHOAL" "${words[@]}" --help
    same "$(offers "${words[@]}" -- | grep -o -e '--[^ ]*')" \
        "$(sed -n 's/^  \(-., \)\?\(--[^ ]*\).*/\2/p' "$out")"
    while read -r option; do
        has page "^\.B (-., )?$option "
    done < <(offers "${words[@]}" -- | grep -o -e '--[^ ]*')
done
has page '^\.SS forest$' '^\.SS shoal train ALGORITHM'
