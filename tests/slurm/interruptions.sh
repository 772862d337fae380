#!/bin/bash
# Sourced by check.sh: jobs that are warned, cancelled, killed or out of time.
# shellcheck disable=SC2154,SC2034 # variables are shared with queue.sh and check.sh

long=(kmeans "my mail.csv" --target type --scale log1p --clusters 20 --restarts 10 --tolerance 0)

# The ranks are frozen after their first checkpoint, so the job lasts as long as a check needs.
start_and_freeze() {
    rm -f "long run.h5"*
    submit "$@" -- train "${long[@]}" --checkpoint-every 0 -o "long run.h5"
    await have_ranks_started
    until [[ -e "long run.h5.checkpoint" ]]; do
        kill -0 "${ranks[0]}" || fail "it ended with no checkpoint"
    done
    kill -STOP "${ranks[@]}"
}

is_warning_pending() {
    local rank pending
    for rank in "${ranks[@]}"; do
        pending=$(sed -n 's/^ShdPnd:\s*/0x/p' "/proc/$rank/status")
        ((pending >> ($(kill -l USR1) - 1) & 1)) || return
    done
}

resumes_to_same_bits() {
    kill -CONT "${ranks[@]}"
    release_requeued
    [[ -e "long run.h5.checkpoint" && ! -e "long run.h5" ]] || fail "no stop at a checkpoint"
    login scontrol update JobId="$job" TimeLimit=10
    await_empty_queue
    same "$(outcome "$job")" "COMPLETED 0"
    has "$err" requeueing '[Rr]esum'
    same "$(echo "long run"*)" "long run.h5"
    same_model "long run.h5" "${long[@]}"
}

check_warning() {
    for SHOAL_LAUNCHER in srun mpirun; do
        start_and_freeze
        login scancel --batch --signal=USR1 "$job"
        await is_warning_pending
        resumes_to_same_bits
    done
}

# Slurm itself sends the warning.
check_time_limit_warning() {
    start_and_freeze --time=1 --signal=B:USR1@15
    await is_warning_pending
    resumes_to_same_bits
}

is_time_nearly_up() {
    (($(SLURM_TIME_FORMAT=%s login squeue -h -j "$job" -o %e) - EPOCHSECONDS < 5))
}

# With a harmless signal in place of the warning, shoal must watch the time itself.
check_time_limit() {
    start_and_freeze --time=1 --signal=B:CONT@1
    await is_time_nearly_up
    resumes_to_same_bits
}

warn_while_stalled() {
    await have_ranks_started
    login scancel --batch --signal=USR1 "$job"
}

check_no_progress() {
    touch "$work/stall"
    submit --comment='my comment' -- train "${long[@]}" -o never.h5
    for _ in 1 2; do
        warn_while_stalled
        release_requeued
    done
    warn_while_stalled
    await_empty_queue
    rm "$work/stall"
    same "$(outcome "$job")" "FAILED 75"
    has "$err" '3 runs in a row saved nothing'
    has <(login scontrol show job "$job") 'Comment=my comment'
}

# The last task has the array's own id, and must not take the others back to the queue.
check_array_requeue() {
    touch "$work/stall"
    submit --array=0-1 -- --each=1,2 generate blobs --seed {} -o 'blobs {}.h5'
    local array=$job
    await awk 'END { exit NR != 6 }' "$work/ranks"
    rm "$work/stall"
    job=${array}_1
    login scancel --batch --signal=USR1 "$job"
    release_requeued
    await test -e 'blobs 2.h5'
    same "$(field "${array}_0" JobState) $(field "${array}_0" Restarts)" "RUNNING 0"
    login scancel "$array"
    await_empty_queue
}

check_cancel() {
    for SHOAL_LAUNCHER in srun mpirun; do
        start_and_freeze
        login scancel "$job" # which sends CONT first
        await_empty_queue
        same "$(field "$job" JobState) $(field "$job" Restarts)" "CANCELLED 0"
    done
}

check_killed_rank() {
    for SHOAL_LAUNCHER in srun mpirun; do
        start_and_freeze
        kill -KILL "${ranks[1]}"
        kill -CONT "${ranks[@]}" 2>/dev/null || true
        await_empty_queue
        same "$(field "$job" JobState) $(field "$job" Restarts)" "FAILED 0"
        has "$err" 'rank [0-2] .*(ended by KILL|signal 9)'
        submit -- train "${long[@]}" -o "long run.h5"
        await_empty_queue
        same "$(echo "long run"*)" "long run.h5"
        same_model "long run.h5" "${long[@]}"
    done
}
