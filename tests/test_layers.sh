#!/bin/bash
# Each folder includes only from those below it, and each library is used from one folder.
set -euo pipefail
cd "$(dirname "$0")/.."
planted=$(mktemp -d)
trap 'rm -r "$planted"' EXIT
status=0

search() {
    grep -rnE --include='*.[ch]' "$@"
}

# forbid RULE FOLDERS PATTERN OFFENCE...: each offence is a line that the pattern must catch.
forbid() {
    local rule=$1 pattern=$3 found=0 folders offence
    read -ra folders <<<"$2"
    for offence in "${@:4}"; do
        echo "$offence" >"$planted/offence.c"
        if ! search -q "$pattern" "$planted"; then
            echo "the rule '$rule' misses: $offence"
            status=1
        fi
    done
    search "$pattern" "${folders[@]}" || found=$?
    if ((found != 1)); then
        echo "^ $rule"
        status=1
    fi
}

# From the lowest. The rules below know no other folder of C, so a new one must be added.
layers=(mpi algorithms io jobs) outside='tests|bench|examples'
for folder in */; do
    if [[ ! $folder =~ ^($(IFS='|' && echo "${layers[*]}")|$outside|build.*)/$ ]] &&
        search -q '' "$folder"; then
        echo "$folder has C, and is not among the layers"
        status=1
    fi
done

include='^ *# *include *["<]'
above=$outside
for ((at = ${#layers[@]} - 1; at >= 0; at--)); do
    forbid "${layers[at]}/ includes only from below" "${layers[at]}" "$include($above)/" \
        "#include \"${above%%|*}/any.h\"" '# include <tests/support/check.h>'
    above=${layers[at]}\|$above
done
forbid "io/files/ is the lowest part of io/" io/files \
    "${include}io/(reading|text|libsvm|npy|hdf5|input|saved|checkpoint|report)/" \
    '#include "io/reading/fields.h"'
forbid "io/reading/ knows no format" io/reading \
    "${include}io/(text|libsvm|npy|hdf5|input|saved|checkpoint|report)/" \
    '#include "io/text/cells/cell.h"'
forbid "a format does not know who uses it" "io/text io/libsvm io/npy io/hdf5" \
    "${include}io/(input|checkpoint|report)/" '#include "io/input/format.h"'
forbid "charts and pages know nothing of models" "io/report/charts io/report/page" \
    "$include(algorithms/|io/report/(figures/|sections))" '#include "io/report/figures/general.h"'
forbid "includes are written from the project's root" "mpi algorithms io jobs" \
    "$include(\.|.*/\.\./|[^/]*\")" \
    '#include "job.h"' '#include <../io/saved/json.h>' '#include "mpi/../io/saved/json.h"'
forbid "only mpi/ calls MPI" "algorithms io jobs" \
    "${include}mpi\.h|\b(P?MPIX?_[A-Z][a-z_0-9]+|Cblacs_\w+|p[sd][a-z0-9]+_) *\(" \
    'MPI_Barrier(all);' 'PMPI_Comm_rank (all, &rank);' 'Cblacs_gridexit(grid);' '#include <mpi.h>' \
    'pdgemm_("N");'
forbid "some headers are for mpi/ itself" "algorithms io jobs" \
    "${include}mpi/(scalapack|traffic|table_copy|label_sort|memory_limit)\.h" \
    '#include "mpi/traffic.h"'
forbid "JSON begins at io/" "mpi algorithms" "${include}jansson" '#include <jansson.h>'
forbid "only io/ uses HDF5" "mpi algorithms jobs" "$include(hdf5|H5|io/hdf5/)|\bH5\w+ *\(" \
    '#include <hdf5.h>' '#include "io/hdf5/reader.h"' 'H5Fclose(file);' 'H5open();'
forbid "algorithms/ opens no file and prints nothing" algorithms \
    '\b((f|fd|fre|p)?open(at|dir)?|creat|v?[fd]?printf|f?put[sc]|putchar|perror|fwrite)\(|\bstd(out|err)\b' \
    'fopen(path, "r");' 'openat(folder, name, 0);' 'printf("x");' 'fwrite(x, 1, 1, to);' \
    'fflush(stderr);'
forbid "an algorithm is known by its descriptor, and not by its name" "io jobs algorithms/tuning" \
    'str(n?cmp|str)\([^;]*algorithm->name, *"|algorithm *[=!]= *&shoal_' \
    'strcmp(model->algorithm->name, "svm")' 'if (algorithm == &shoal_pca)'

# The registry's names.
names=$(sed -n 's/^ *X(\([a-z_0-9]*\)).*/\1/p' algorithms/registry.c | paste -s -d '|')
shared=(algorithms/*.[ch])
forbid "shared code names no descriptor, and lists no algorithms" \
    "io jobs algorithms/tuning algorithms/columns ${shared[*]}" \
    "\bshoal_($names)\b|\"[^\"]*\b(($names)(, | and | or )|(for|only|as|that) )($names)\b" \
    'shoal_als.name' '"standardises them for knn, svm and "' '"boost or forest"' '"is for knn, not"'
exit $status
