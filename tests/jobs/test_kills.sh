#!/bin/bash
# Kills one rank or all at random moments, SHOAL_KILLS times, and runs the job again on another
# number of ranks. Whatever moment a kill hits, nothing hangs, the earlier file stays whole, strays
# do not pile up, and each job ends with the bits of an unbroken run.
# shellcheck source=tests/support/jobs.sh
. "$(dirname "$0")/../support/jobs.sh"
kills=${SHOAL_KILLS:-8}
RANDOM=${SHOAL_KILLS_SEED:-1}

# Open MPI's own files go to TMPDIR too, where they can be told from other programs'.
export TMPDIR=$work/tmp OMPI_MCA_btl_vader_backing_directory=$work/tmp
mkdir "$TMPDIR" results
ok on 1 generate classes --rows 20000 --columns 10 -o table.h5
ok on 1 generate ratings --rows 50000 -o ratings.h5
jobs=('kmeans table.h5 --clusters 30 --iterations 60 --tolerance 0'
    'boost table.h5 --rounds 60 --sample-rows 0.5'
    'forest table.h5 --trees 24'
    'als ratings.h5 --rank 8 --iterations 40')
output=results/model.h5
declare -A tally

count() {
    tally[$1]=$((${tally[$1]:-0} + 1))
}

microseconds() {
    echo "${EPOCHREALTIME/[.,]/}"
}

is_running() {
    kill -0 "$job_id" 2>/dev/null
}

# Each rank notes its process id, so that only this test's processes are ever signalled.
start() {
    : >"$work/ranks"
    touch "$work/started"
    # shellcheck disable=SC2016
    timeout -k 5 100 "$MPIEXEC" -n "$1" sh -c 'echo $$ >>"$0"; exec "$@"' "$work/ranks" \
        "$SHOAL" train "${words[@]}" --checkpoint-every 0 -o $output >"$out" 2>"$err" </dev/null &
    job_id=$!
    until mapfile -t ranks <"$work/ranks" && ((${#ranks[@]} == $1)); do
        is_running || [[ $(wc -l <"$work/ranks") == "$1" ]] ||
            fail "the ranks did not start"
        sleep 0.005
    done
}

is_writing() {
    local file
    for file in results/*.part; do
        [[ -s $file && $file -nt $work/started ]] && return
    done
    return 1
}

await_write() {
    until is_writing || ! is_running; do sleep 0.001; done
}

# A third each: any moment from the launch on, any from the first write on, and during a write.
await_moment() {
    local kind=$((RANDOM % 3))
    ((kind == 0)) || await_write
    sleep "$((RANDOM * run_time / 32768 / (kind ? 3 : 1)))e-6"
    ((kind < 2)) || await_write
}

have_ranks_ended() {
    ! ps -o state= -p "$(paste -s -d , "$work/ranks")" | grep -q -v Z
}

has_launcher_ended() {
    ! is_running
}

# within SECONDS COMMAND...
within() {
    local deadline=$((SECONDS + $1))
    until "${@:2}"; do
        ((SECONDS < deadline)) || return 1
        sleep 0.02
    done
}

# Open MPI 4.1's mpirun can deadlock as it exits, if a rank died while connecting to it.
end_stuck_launcher() {
    kill -KILL -- -"$job_id"
    rm -rf "${TMPDIR:?}"/*
    count "launchers stuck after all ranks had ended"
}

# Fails if the job finished first.
kill_ranks() {
    local kind=all began took
    ((RANDOM % 2)) || kind=one
    [[ $kind == all ]] || ranks=("${ranks[RANDOM % ${#ranks[@]}]}")
    ! is_running || kill -KILL "${ranks[@]}" 2>/dev/null || true
    began=$(microseconds)
    within 60 have_ranks_ended || fail "the job hung"
    took=$((($(microseconds) - began) / 1000))
    within 10 has_launcher_ended || end_stuck_launcher
    ! wait "$job_id" 2>/dev/null || return 1
    ((took < slowest_end)) || slowest_end=$took
    count "kills of $kind"
    ! is_writing || count "kills during a write"
}

model_sum() {
    { dump "$1" /model && h5dump --format=%.17g --group=/history "$1" | tail -n +2; } | cksum
}

check_after_kill() {
    local parts=(results/*.part)
    cmp -s $output earlier.h5 || same "$(model_sum $output)" "${unbroken[job]}"
    ((${#parts[@]} <= 2)) || fail "temporary files pile up: ${parts[*]}"
    ! grep -q -i -E 'damaged|another job' "$err" || fail "the last kill got in this run's way"
    [[ ! -e $output.checkpoint ]] || count "kills that left a checkpoint"
}

check_finished() {
    same "$(model_sum $output)" "${unbroken[job]}"
    same "$(ls -A results)" model.h5
    count "jobs that ended with the unbroken run's bits"
}

ok on 1 train pca table.h5 -o earlier.h5
unbroken=() run_times=() slowest_end=0 done_kills=0
for ((round = 0; done_kills < kills && round < 10 * kills; round++)); do
    job=$((round % ${#jobs[@]}))
    read -r -a words <<<"${jobs[job]}"
    if [[ -z ${unbroken[job]:-} ]]; then
        began=$(microseconds)
        ok on 2 train "${words[@]}" --checkpoint-every 0 -o unbroken.h5
        run_times[job]=$(($(microseconds) - began))
        ok on 1 train "${words[@]}" --checkpoint-every never -o unbroken.h5
        unbroken[job]=$(model_sum unbroken.h5)
    fi
    run_time=$((run_times[job] * 2 / 3))
    cp earlier.h5 $output
    for ((left = kills > 20 ? 10 : 2; left > 0 && done_kills < kills; left--)); do
        start $((2 + RANDOM % 2))
        await_moment
        kill_ranks || break
        done_kills=$((done_kills + 1))
        check_after_kill
    done
    ok on $((1 + RANDOM % 3)) train "${words[@]}" -o $output
    check_finished
done

for what in "${!tally[@]}"; do echo "$what: ${tally[$what]}"; done | sort
echo "slowest end of all ranks after a kill: $slowest_end ms"
echo "sessions that mpirun left: $(find "$TMPDIR" -name 'pid.*' | wc -l)"
strays=$(find "$TMPDIR" -type f -not -path '*/ompi.*' -not -name 'vader_segment.*')
[[ -z $strays ]] || fail "left in TMPDIR: $strays"
