#!/bin/bash
# Cross-compiles for aarch64 in build-arm/, and runs the tests of the kernels under qemu. Arm's
# libraries are unpacked into that folder, so the machine's own packages stay as they are.
set -euo pipefail
cd "$(dirname "$0")/../.."
sysroot=$PWD/build-arm/sysroot
kernel_tests=(als bayes best_items bins boost explain kd_tree kmeans linear linear_svm logistic
    neighbors pca svm tree_by_brute_force tsne umap walk)
kernel_tests=("${kernel_tests[@]/#/algorithms/}" io/delimited mpi/sums)

if [[ ! -d $sysroot ]]; then
    packages=$(grep -o 'lib[a-z0-9-]*-dev' cmake/Dependencies.cmake | sort -u)
    rm -rf "$sysroot.part"
    mkdir -p "$sysroot.part"
    # shellcheck source=/dev/null
    mmdebstrap --variant=extract --architectures=arm64 --include="libc6-dev $packages" \
        "$(. /etc/os-release && echo "$VERSION_CODENAME")" |
        tar -x -C "$sysroot.part" ./etc ./lib ./usr
    # An absolute link would lead out of the folder.
    find "$sysroot.part/usr/lib" -type l -lname '/*' \
        -exec sh -c 'ln -sfnr "$0$(readlink "$1")" "$1"' "$sysroot.part" {} \;
    mv "$sysroot.part" "$sysroot"
fi

cmake -S . -B build-arm -G Ninja -DSHOAL_STRICT=ON \
    -DCMAKE_TOOLCHAIN_FILE="$PWD/cmake/aarch64.cmake" -DCMAKE_SYSROOT="$sysroot"
programs=("${kernel_tests[@]/\//_}")
cmake --build build-arm --target shoal "${programs[@]/#/test_}"
cd build-arm
ctest --output-on-failure --no-tests=error -R "^($(IFS='|' && echo "${kernel_tests[*]}")):2$"
