#include "mpi/stop.h"

#include <math.h>
#include <signal.h>
#include <time.h>

static const double relay_seconds = 0.01;

static volatile sig_atomic_t requested;
static bool is_deferring;
static double started, latest_stop = HUGE_VAL;

/* One reduction that does not block is always under way, and each rank joins the next when it
 * finds that one complete. */
static struct {
    bool is_open;
    MPI_Comm ranks;
    MPI_Request round;
    struct {
        int signal_number, is_working;
    } news;
    double next_look;
} relay;

static double monotonic_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void shoal_request_stop(int signal_number) {
    requested = signal_number;
}

void shoal_request_stop_at(double seconds) {
    latest_stop = seconds;
}

static void catch_signal(int number) {
    const struct sigaction request = {.sa_handler = shoal_request_stop, .sa_flags = SA_RESTART};
    sigaction(number, &request, NULL);
}

void shoal_catch_usr1(void) {
    started = monotonic_seconds();
    catch_signal(SIGUSR1);
    /* A launcher may block it, so that one sent while the program is being loaded waits. */
    sigset_t usr1;
    sigemptyset(&usr1);
    sigaddset(&usr1, SIGUSR1);
    sigprocmask(SIG_UNBLOCK, &usr1, NULL);
}

void shoal_catch_term(void) {
    catch_signal(SIGTERM);
}

double shoal_seconds_running(void) {
    return monotonic_seconds() - started;
}

static void join_round(bool is_working) {
    relay.news.signal_number = requested;
    relay.news.is_working = is_working;
    MPI_Iallreduce(MPI_IN_PLACE, &relay.news, 2, MPI_INT, MPI_MAX, relay.ranks, &relay.round);
}

static void hear_news(void) {
    if (relay.news.signal_number)
        requested = relay.news.signal_number;
}

static void look_for_news(void) {
    int is_complete = 0;
    relay.next_look = monotonic_seconds() + relay_seconds;
    MPI_Test(&relay.round, &is_complete, MPI_STATUS_IGNORE);
    if (is_complete) {
        hear_news();
        join_round(true);
    }
}

void shoal_start_relaying_stops(const shoal_world *world) {
    MPI_Comm_dup(world->all, &relay.ranks);
    relay.is_open = true;
    join_round(true);
}

void shoal_finish_relaying_stops(void) {
    for (;; join_round(false)) {
        MPI_Wait(&relay.round, MPI_STATUS_IGNORE);
        hear_news();
        if (!relay.news.is_working)
            break;
    }
    relay.is_open = false;
    MPI_Comm_free(&relay.ranks);
}

int shoal_stop_signal(void) {
    if (!requested && isfinite(latest_stop) && shoal_seconds_running() >= latest_stop)
        requested = SIGALRM;
    if (relay.is_open && monotonic_seconds() >= relay.next_look)
        look_for_news();
    return requested;
}

void shoal_defer_stops(bool are_deferred) {
    is_deferring = are_deferred;
}

const char *shoal_stop_cause(int signal_number) {
    if (signal_number == SIGALRM)
        return "ahead of the time limit";
    return signal_number == SIGTERM ? "by TERM" : "by USR1";
}

bool shoal_should_give_up(shoal_world *world) {
    if (!is_deferring && !shoal_has_failed(world) && shoal_stop_signal()) {
        shoal_fail(world, "stopped %s with nothing new to save", shoal_stop_cause(requested));
        world->status = SHOAL_STOPPED;
    }
    return shoal_has_failed(world);
}
