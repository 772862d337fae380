#!/bin/bash
# The progress bar goes to a terminal that can show it, and never into a file or a result.
# shellcheck source=tests/support/jobs.sh
. "$(dirname "$0")/../support/jobs.sh"

command -v script >/dev/null || exit 77
export TERM=xterm SHELL=/bin/sh
ok on 1 generate classes --rows 2e4 -o data.h5

# Holds a rank up as soon as it has read its data, until a bar is due on a machine of any speed.
cat >slowly <<'END'
#!/bin/bash
(
    until grep -q -s data.h5 /proc/$$/maps; do kill -0 $$ || exit; done
    kill -STOP $$ && sleep 0.6 && kill -CONT $$
) >/dev/null 2>&1 &
[[ -z ${LOG-} ]] || exec 2>>"$LOG"
exec "$SHOAL" train forest data.h5 --trees 100 -o forest.h5
END
chmod +x slowly

commands=(./slowly)
! uses_open_mpi || commands+=("$MPIEXEC -n 2 ./slowly")
for command in "${commands[@]}"; do
    ok script -qec "$command" /dev/null
    has "$out" '\[[# ]{30}\] [0-9]+ of 100 trees' $'\r\033\\[Kalgorithm +forest'
done
TERM=dumb ok script -qec ./slowly /dev/null
LOG=log script -qec "$MPIEXEC -n 2 ./slowly" /dev/null </dev/null >/dev/null
has log 'read data.h5'
! grep -q $'\033' "$out" log || fail "a bar went where it cannot be erased"
