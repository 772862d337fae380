#!/bin/bash
# Each folder includes only from those below it, and each library is used from one folder.
set -euo pipefail
cd "$(dirname "$0")/.."
status=0

forbid() {
    local rule=$1 pattern=$2 found=0
    shift 2
    grep -rnE --include='*.[ch]' "$pattern" "$@" || found=$?
    if ((found != 1)); then
        echo "^ $rule"
        status=1
    fi
}

include='^ *# *include *["<]'
forbid "mpi/ is the lowest layer" "$include(algorithms|io|jobs|tests)/" mpi
forbid "algorithms/ includes only from mpi/" "$include(io|jobs|tests)/" algorithms
forbid "io/ includes only from below" "$include(jobs|tests)/" io
forbid "jobs/ does not include tests" "${include}tests/" jobs
forbid "includes are written from the project's root" '^ *# *include *"(\.|[^/]*")' \
    mpi algorithms io jobs
forbid "only mpi/ calls MPI" '\bMPI_[A-Z][a-z_0-9]+ *\(' algorithms io jobs
forbid "only io/ uses HDF5" "$include(hdf5|H5)|\bH5[A-Z]+[a-z_0-9]+ *\(" mpi algorithms jobs
forbid "algorithms/ opens no file and prints nothing" \
    '\b(f?open|v?f?printf|f?puts|putchar|perror)\(' algorithms
exit $status
