#!/bin/bash
# Which libraries a build takes. Its folder has a space in its name.
source=$(realpath "$(dirname "$0")/../..")
# shellcheck source=tests/support/jobs.sh
. "$(dirname "$0")/../support/jobs.sh"
unset BLA_VENDOR

remembered() {
    sed -n "s/^$1:[A-Z]*=//p" "$BUILD/CMakeCache.txt"
}

openblas=$(remembered BLAS_openblas_LIBRARY)
[[ $openblas == /usr/lib/* && -f $openblas ]] || exit 77 # the cases are those of a system's libraries
configure=(cmake -S "$source" -B build -DBUILD_TESTING=OFF)

# A compiler that links it unasked, as Cray's does.
printf '#!/bin/bash\nexec %q "$@" %q\n' "$(remembered CMAKE_C_COMPILER)" "$openblas" >compiler
chmod +x compiler
ok env CC="$PWD/compiler" "${configure[@]}"
has "$out" 'Found BLAS: implicitly linked'

# A library that lies where Debian's reference BLAS does.
rm -r build
mkdir blas
cp "$openblas" blas/libblas.so
gives 1 "${configure[@]}" -DBLAS_LIBRARIES="$PWD/blas/libblas.so"
has "$err" 'a tuned BLAS'
ok env BLA_VENDOR=Generic "${configure[@]}"
ok "${configure[@]}"
