#!/bin/bash
# Sourced by check.sh: the cluster, and how to submit jobs and watch them.
# shellcheck disable=SC2154 # tests/support/jobs.sh and check.sh set the rest

# The shoal on the jobs' PATH notes each rank's process id. While there is a file `stall`, it stands
# for a run that is still loading.
start_cluster() {
    cluster=$work/cluster
    trap '(($? == 0)) || tail -n 30 "$cluster/log/controller.log" >&2
        [[ ! -e $cluster/down ]] || "$cluster/down"; rm -rf "$work"' EXIT
    "$root/tests/slurm/cluster.sh" "$cluster" 3 2 >/dev/null
    mkdir "$work/my programs"
    cp "$SHOAL" "$work/shoal"
    cat >"$work/my programs/shoal" <<END
#!/bin/sh
echo \$\$ >>"$work/ranks"
[ ! -e "$work/stall" ] || exec sleep 600
exec "$work/shoal" "\$@"
END
    chmod +x "$work/my programs/shoal"
    PATH="$work/my programs:$PATH"
}

login() {
    "$cluster/in" "$@"
}

# await COMMAND... waits until it succeeds.
await() {
    local deadline=$((SECONDS + 240))
    until "$@"; do
        ((SECONDS < deadline)) || fail "waited in vain for: $*"$'\n'"$(login squeue)"
        sleep 0.1
    done
}

# submit [SBATCH_OPTIONS] -- ARGS... sets `job`, whose log is $err.
submit() {
    local options=()
    while [[ $1 != -- ]]; do
        options+=("$1")
        shift
    done
    : >"$work/ranks"
    : >"$err"
    job=$(login sbatch --parsable --nodes=3 --time=10 --output="$err" "${options[@]}" \
        "$root/slurm/shoal.sbatch" "${@:2}")
}

# sbatch --wait polls ever more slowly, and knows one job only.
is_queue_empty() {
    [[ -z $(login squeue --noheader) ]]
}

await_empty_queue() {
    await is_queue_empty
}

# field JOB NAME
field() {
    login scontrol show job "$1" | sed -n "s/.* $2=\([^ ]*\).*/\1/p"
}

# outcome JOB prints its state and exit status.
outcome() {
    echo "$(field "$1" JobState) $(field "$1" ExitCode | cut -d: -f1)"
}

has_stopped() {
    [[ $(field "$job" JobState) != @(RUNNING|COMPLETING) ]]
}

# Slurm holds a requeued job for two minutes.
release_requeued() {
    await has_stopped
    same "$(field "$job" JobState)" PENDING
    : >"$work/ranks"
    sleep 2 # nodes refuse a job that starts in the second in which it ended
    login scontrol update JobId="$job" StartTime=now
}

have_ranks_started() {
    mapfile -t ranks <"$work/ranks"
    ((${#ranks[@]} == 3))
}
