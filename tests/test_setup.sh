#!/bin/bash
# What configuration and ./run say and install when libraries are missing. apt-get and sudo are mocks.
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

expect() {
    grep -q -e "$1" log || { echo "expected '$1' in:" && cat log && exit 1; }
}

mock() {
    printf '#!/bin/sh\n%s\n' "$2" >"bin/$1"
    chmod +x "bin/$1"
}

mkdir modules bin
echo 'set(HDF5_FOUND ON)
      set(HDF5_IS_PARALLEL OFF)' >modules/FindHDF5.cmake
if cmake -S "$root" -B build -DCMAKE_MODULE_PATH="$work/modules" \
    -DCMAKE_DISABLE_FIND_PACKAGE_LAPACK=ON >log 2>&1; then
    echo "configuration passed without its libraries" && exit 1
fi
expect 'is serial.*libhdf5-openmpi-dev'
expect 'libopenblas-dev'

# From here on, cmake repeats that complaint until something is installed.
mv log complaint
cp "$root/run" run
for tool in bash env dirname readlink nproc sed rm cat; do ln -s "$(command -v $tool)" bin; done
mock cc true
mock make true
mock id 'echo 1000'
mock cmake '[ -e installed ] || { cat complaint; exit 1; }'
run_gives() {
    local status=0
    (cd / && CC=cc PATH=$work/bin "$work/run" build) >log 2>&1 || status=$?
    ((status == $1)) || { echo "./run gave status $status:" && cat log && exit 1; }
}

run_gives 1
expect 'no apt-get.*: libhdf5-openmpi-dev libopenblas-dev$'

mock apt-get 'echo "$*" >>installed'
mock sudo false
run_gives 1
expect 'needs root or sudo.*: libhdf5-openmpi-dev libopenblas-dev$'

mock sudo '[ "$*" = true ] || "$@"'
run_gives 0
cp installed log
expect 'install .*recommends libhdf5-openmpi-dev libopenblas-dev$'

: >installed
run_gives 0
[[ ! -s installed ]] || { echo "./run installed something that was not missing" && exit 1; }
