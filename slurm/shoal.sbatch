#!/bin/bash
# Runs the shoal on PATH with the given arguments, one rank on each of the job's tasks:
#
#   sbatch --nodes=4 --ntasks-per-node=32 slurm/shoal.sbatch train forest data.h5 -o forest.h5
#
# SHOAL_LAUNCHER=srun or mpirun chooses the launcher. See docs/clusters.md.
#SBATCH --job-name=shoal
#SBATCH --open-mode=append
set -euo pipefail

fail() {
    echo "shoal.sbatch: $*" >&2
    exit 2
}

[[ -n ${SLURM_JOB_ID:-} && $# -gt 0 ]] || fail "usage: sbatch [OPTIONS] shoal.sbatch COMMAND [ARGS]"
shoal=$(command -v shoal) || fail "there is no shoal on PATH"

# Open MPI starts under srun only through PMIx, which not every Slurm has.
if [[ -z ${SLURM_MPI_TYPE:-} && $(srun --mpi=list 2>&1) == *pmix* ]]; then
    export SLURM_MPI_TYPE=pmix
fi
launcher=${SHOAL_LAUNCHER:-${SLURM_MPI_TYPE:+srun}}

# Otherwise OpenBLAS starts an idle thread for every core, in every rank, before shoal can say no.
export OPENBLAS_NUM_THREADS=1

case ${launcher:-mpirun} in
# --wait ends the job if a rank is killed. Unlike --kill-on-bad-exit it keeps shoal's exit status.
srun) exec srun --wait=60 "$shoal" "$@" ;;
mpirun) exec mpirun ${SLURM_NTASKS:+-n "$SLURM_NTASKS"} "$shoal" "$@" ;;
*) fail "SHOAL_LAUNCHER is '$launcher'; it takes srun or mpirun" ;;
esac
