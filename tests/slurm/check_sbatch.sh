#!/bin/bash
# slurm/shoal.sbatch on three real Slurm nodes, with the shoal on PATH. `./run test-slurm` runs it.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
cluster=$(mktemp -d)
trap '[[ ! -e $cluster/down ]] || "$cluster/down"; rm -rf "$cluster"' EXIT
"$root/tests/slurm/cluster.sh" "$cluster" 3 2

mkdir "$cluster/my work" && cd "$cluster/my work"
cp "$(command -v shoal)" shoal
cp "$root/data/spambase.csv" "my mail.csv"
PATH=$PWD:$PATH

fail() {
    echo "FAILED: $*" >&2
    cat job.log >&2
    exit 1
}

# sbatch --wait polls ever more slowly, so this watches the queue and reads the status itself.
submit() {
    local job
    rm -f job.log
    job=$("$cluster/in" sbatch --parsable --nodes=3 --ntasks=5 --time=2 --output=job.log \
        "$root/slurm/shoal.sbatch" "$@")
    while [[ -n $("$cluster/in" squeue --noheader) ]]; do sleep 0.2; done
    [[ $("$cluster/in" scontrol show job "$job") =~ \ ExitCode=([0-9]+):0 ]] || return 128
    return "${BASH_REMATCH[1]}"
}

model_in() {
    h5dump --format=%.17g --group=/model "$1" | tail -n +2
}

check_training() {
    shoal train "$@" --quiet -o alone.h5 >/dev/null
    model_in alone.h5 >alone.txt
    for launcher in srun mpirun; do
        SHOAL_LAUNCHER=$launcher submit train "$@" -o "by $launcher.h5" || fail "$1 under $launcher"
        [[ $(h5dump --attribute=/run/hosts "by $launcher.h5") == *n1,n2,n3* ]] ||
            fail "$1 under $launcher did not use three nodes"
        model_in "by $launcher.h5" | cmp - alone.txt || fail "$1 under $launcher gave another model"
        echo "ok: $1 under $launcher gives the one-rank model"
    done
}

submit generate ratings --rows 20000 -o ratings.h5 || fail "generate under the default launcher"
check_training forest "my mail.csv" --target type --trees 10
check_training kmeans "my mail.csv" --target type --clusters 4
check_training pca "my mail.csv" --target type --components 3
check_training als ratings.h5 --rank 4 --iterations 3

for launcher in srun mpirun; do
    status=0
    SHOAL_LAUNCHER=$launcher submit train forest "my mail.csv" --tress 5 -o bad.h5 || status=$?
    [[ $status == 2 && $(grep -c -e --tress job.log) == 1 ]] ||
        fail "a bad option under $launcher gave status $status"
    echo "ok: a bad option under $launcher gives one message and status 2"
done
