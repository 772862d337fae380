#!/bin/bash
# Another MPI's launcher starts separate one-rank programs, which must refuse to write one output.
# shellcheck source=tests/support/jobs.sh
. "$(dirname "$0")/../support/jobs.sh"

# What MPICH's mpirun, which conda brings, tells each process.
PMI_RANK=0 PMI_SIZE=4 refused 1 'started 4 processes.*another MPI' on 1 generate blobs -o blobs.h5
PMI_RANK=1 PMI_SIZE=4 gives 1 on 1 generate blobs -o blobs.h5
[[ ! -s $err && ! -e blobs.h5 ]] || fail "a second process spoke or wrote"

# One rank under the right launcher is no mismatch, even inside a larger Slurm step.
SLURM_STEP_NUM_TASKS=4 ok "$MPIEXEC" -n 1 "$SHOAL" generate blobs -o blobs.h5
