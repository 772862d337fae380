#!/bin/bash
# Builds a clone of the last commit, and removes it. Then uses what it installed, and its Debian
# package on a bare system that has only what the package asks for.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
chmod go+rx "$work" # for apt's own user
mapfile -t launch_environment < <(grep '^[A-Z]' "$root/cmake/launch.env")
export "${launch_environment[@]}"

git clone --quiet "file://$root" "$work/source"
"$work/source/run" install "$work/prefix"
"$work/source/run" package
mv "$work"/source/build/shoal_*.deb "$work/shoal.deb"
rm -rf "$work/source"

"$root/tests/install/use.sh" "$work/prefix" mpirun -n 2
# shellcheck source=/dev/null disable=SC2016
mmdebstrap --variant=apt --include="$work/shoal.deb" \
    --hook-dir=/usr/share/mmdebstrap/hooks/file-mirror-automount \
    --customize-hook="upload ${root@Q}/tests/install/use.sh /use.sh" \
    --customize-hook='chroot "$1" env -u TMPDIR bash /use.sh /usr mpirun -n 2' \
    "$(. /etc/os-release && echo "$VERSION_CODENAME")" /dev/null
echo "The installed program and the package both work."
