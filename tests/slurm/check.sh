#!/bin/bash
# check.sh [short | CHECK...] tries slurm/ on three real Slurm nodes, with the program in $SHOAL.
# `./run test-slurm` runs it.
root=$(realpath "$(dirname "$0")/../..")
# shellcheck source=tests/support/jobs.sh
. "$root/tests/support/jobs.sh"
# shellcheck source=tests/slurm/queue.sh
. "$root/tests/slurm/queue.sh"
# shellcheck source=tests/slurm/interruptions.sh
. "$root/tests/slurm/interruptions.sh"

# same_model FILE ALGORITHM ARGS...
same_model() {
    [[ $(attribute "$1" /run/hosts) == n1,n2,n3 ]] || fail "$1 was not made on three nodes"
    ok on 1 train "${@:2}" -o alone.h5
    same "$(dump "$1" /model)" "$(dump alone.h5 /model)"
}

# pipeline FOLDER OPTIONS...
pipeline() {
    ok login "$root/slurm/pipeline.sh" "$@" --train "my mail.csv" --test "my mail.csv" \
        --target type --kmeans '--clusters 4' --pca='--components 3' -- --nodes=3 --time=10
    cp "$out" submitted
    await_empty_queue
    tail -n 5 "$1"/*.log >"$err" # shown if a check fails
}

job_named() {
    sed -n "s/ $1\$//p" submitted
}

check_pipeline() {
    ok on 1 generate ratings --rows 20000 -o "my ratings.h5"
    local folder="100% of %j"
    pipeline "$folder" --ratings "my ratings.h5" --forest '--trees 10' --als '--iterations 3'
    same "$(outcome "$(job_named report)")" "COMPLETED 0"
    same_model "$folder/forest.h5" forest "my mail.csv" --target type --trees 10
    same_model "$folder/kmeans.h5" kmeans "my mail.csv" --target type --clusters 4
    same_model "$folder/pca.h5" pca "my mail.csv" --target type --components 3
    same_model "$folder/als.h5" als "my ratings.h5" --iterations 3
    has "$folder/evaluate.log" accuracy
    has "$folder/report.html" forest.h5 kmeans.h5 pca.h5 als.h5 scores.h5
}

check_failure_cancels_dependants() {
    rm -rf broken
    pipeline broken --forest '--tress 5'
    same "$(outcome "$(job_named forest)")" "FAILED 2"
    same "$(grep -c -e --tress broken/forest.log)" 1
    same "$(outcome "$(job_named evaluate)")" "CANCELLED 0"
    same "$(outcome "$(job_named report)")" "CANCELLED 0"
    same "$(outcome "$(job_named pca)")" "COMPLETED 0"
}

check_sweep() {
    ok login "$root/slurm/sweep.sh" "my sweep" 2,5,9 --ntasks=2 -- \
        train tree "my mail.csv" --target type --depth {} --validate 0.2
    await_empty_queue
    for depth in 2 5 9; do
        same "$(attribute "my sweep/$depth.h5" /run/depth)" $depth
        has "my sweep/report.html" "$depth.h5"
    done
}

check_launchers() {
    for SHOAL_LAUNCHER in srun mpirun; do
        submit --ntasks=5 -- train forest "my mail.csv" --target type --trees 10 -o "my forest.h5"
        await_empty_queue
        same_model "my forest.h5" forest "my mail.csv" --target type --trees 10
        rm "my forest.h5"
        submit -- train forest "my mail.csv" --tress 5 -o bad.h5
        await_empty_queue
        same "$(outcome "$job") $(grep -c -e --tress "$err")" "FAILED 2 1"
    done
}

case ${1:-all} in
short) checks=(pipeline warning) ;;
all) checks=(launchers pipeline failure_cancels_dependants sweep warning array_requeue
    no_progress cancel killed_rank time_limit_warning time_limit) ;;
*) checks=("$@") ;;
esac

if ! unshare --net --mount --uts ip link add probe type bridge 2>/dev/null; then
    echo "skipped: this machine cannot make the network for a Slurm cluster"
    exit 0
fi
start_cluster
cp "$shipped/spambase.csv" "my mail.csv"
for check in "${checks[@]}"; do
    export SHOAL_LAUNCHER=''
    SECONDS=0
    "check_$check"
    echo "ok: ${check//_/ } ($SECONDS s)"
done
