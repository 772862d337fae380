# shellcheck shell=bash
# Bash completion. The build puts _shoal_table before this, which gives lists of words. An option
# is listed as NAME:VALUES, such as --features:sqrt|all|N, where capitals stand for a kind of value.

# Adds those of the words that begin with what is typed.
_shoal_offer() {
    local word words
    read -r -a words <<<"$1"
    for word in "${words[@]}"; do
        [[ $word != "$typed"* || " ${COMPREPLY[*]} " == *" $word "* ]] || COMPREPLY+=("$word")
    done
}

_shoal_offer_values() {
    local value values
    IFS='|' read -r -a values <<<"$1"
    for value in "${values[@]}"; do
        [[ $value == [[:upper:]]* ]] || _shoal_offer "$value"
    done
    [[ $1 == *FILE* || $1 == *FOLDER* ]] || compopt +o default
}

_shoal() {
    local typed=$2 before=$3 word command='' algorithm='' options option
    COMPREPLY=()
    [[ $typed != = ]] || typed=''
    [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]} # bash splits --name=value in three
    options=$(_shoal_table options//)
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        if [[ -z $command && " $(_shoal_table commands) " == *" $word "* ]]; then
            command=$word options=$(_shoal_table "options/$word/")
        elif [[ " $(_shoal_table "algorithms/$command") " == *" $word "* ]]; then
            [[ -n $algorithm || $word == all ]] || options=''
            algorithm=$word options+=$(_shoal_table "options/$command/$word")
        fi
    done
    read -r -a options <<<"$options"

    for option in "${options[@]}"; do
        if [[ $option == "$before":?* ]]; then
            _shoal_offer_values "${option#*:}"
            return
        fi
    done
    if [[ $typed == -* ]]; then
        _shoal_offer "${options[*]%%:*}"
    elif [[ -z $command ]]; then
        _shoal_offer "$(_shoal_table commands)"
    elif [[ -z $algorithm ]]; then
        _shoal_offer "$(_shoal_table "algorithms/$command")"
    elif [[ $before == "$algorithm" && -n $typed && -z $(compgen -f -- "$typed") ]]; then
        _shoal_offer "$(_shoal_table "further-algorithms/$command")"
    fi
}

complete -o default -F _shoal shoal # file names, where nothing else is offered
