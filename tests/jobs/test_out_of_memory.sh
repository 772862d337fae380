#!/bin/bash
# Wherever one rank's memory runs out, the job ends with one message and changes no file.
# shellcheck source=tests/support/jobs.sh
. "$(dirname "$0")/../support/jobs.sh"

# within MIB ARGS... runs two ranks, of which the second may have only so much.
within() {
    timeout 60 "$MPIEXEC" -n 1 "$SHOAL" "${@:2}" : \
        -n 1 prlimit --data=$(($1 << 20)) "$SHOAL" "${@:2}"
}

# What MPI and BLAS need to start differs between machines, and a sanitizer needs terabytes.
least=512
within $least info &>/dev/null </dev/null || exit 77
for step in 256 128 64 32 16 8 4; do
    ! within $((least - step)) info &>/dev/null </dev/null || least=$((least - step))
done

# Raises the limit until the job fits.
starve() {
    local spare status before
    echo earlier >result.h5
    before=$(list_files)
    for spare in 1 8 24 64 512; do
        status=0
        within $((least + spare)) "$@" -o result.h5 >"$out" 2>"$err" </dev/null || status=$?
        ((status != 0)) || return 0
        [[ $status == 1 && $(grep -c '^shoal: error' "$err") == 1 ]] ||
            fail "status $status with $spare MiB to spare, from: $*"
        has "$err" '^shoal: error.*memory'
        same "$(list_files)" "$before"
        failures=$((failures + 1))
    done
    fail "it never fitted: $*"
}

failures=0
ok on 1 generate classes --rows 400000 --columns 10 -o long.h5
ok on 1 generate numbers --rows 1500 --columns 600 -o wide.h5
ok on 1 generate ratings --rows 400000 -o ratings.h5
starve train forest long.h5 --trees 2 --depth 4
starve train kmeans long.h5 --iterations 2
starve train linear wide.h5 --solver scalapack
starve train als ratings.h5 --iterations 1
((failures > 0)) || fail "memory never ran out"
