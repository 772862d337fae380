#!/bin/bash
# What cmake --install gives works, even once it is moved.
use=$(realpath "$(dirname "$0")/use.sh")
# shellcheck source=tests/support/jobs.sh
. "$(dirname "$0")/../support/jobs.sh"

# Naming the component leaves the manifest of a real installation alone.
ok env -u DESTDIR cmake --install "$BUILD" --component Unspecified --prefix "$work/first"
mv "$work/first" "$work/my prefix"
ok "$use" "$work/my prefix" "$MPIEXEC" -n 2
