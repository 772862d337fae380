#!/bin/bash
# Cross-validated scores on real data, against scikit-learn's and LightGBM's. Other folds move an
# accuracy by about 0.005.
# shellcheck source=tests/support/jobs.sh
. "$(dirname "$0")/../support/jobs.sh"
[[ -d ${SHOAL_DATA:-} ]] || exit 77

# near REFERENCE MARGIN ARGS...
near() {
    ok on 1 tune "${@:3}" --json -o sweep.h5
    holds "($(json validation) - $1) ^ 2 < $2 ^ 2"
}

spam=("$SHOAL_DATA/spam/spam.csv" --target label)
near 0.743 0.01 tree "${spam[@]}" --criterion entropy --depth 1
near 0.825 0.01 tree "${spam[@]}" --criterion entropy --grid depth=1..20
near 0.849 0.01 forest "${spam[@]}" --criterion entropy --trees 200 --grid depth=20
near 0.802 0.01 adaboost "${spam[@]}" --grid rounds=15
near 0.834 0.01 bayes "${spam[@]}" --grid kind=multinomial
near 0.819 0.01 logistic "${spam[@]}" --l2 1
near 68900 700 linear "$SHOAL_DATA/housing/housing.csv" --target median_house_value --l2 0
