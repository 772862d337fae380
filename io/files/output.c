#include "io/files/output.h"

#include "io/files/output_lock.h"
#include "io/files/path.h"
#include "mpi/collectives.h"
#include "mpi/stop.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_LINKS = 40 };

void shoal_fail_to_write(const shoal_output *output, const char *reason) {
    shoal_fail(output->world, "cannot write %s: %s", output->path, reason);
}

typedef struct planned {
    shoal_output output;
    shoal_output_lock lock; /* rank 0 holds it */
    struct planned *volatile earlier;
} planned;

/* For the signal handler. It waits while a lock is being made, which it would not know of yet. */
static planned *volatile latest;
static volatile sig_atomic_t is_locking, waiting_signal;

static void remove_and_end(int number) {
    if (is_locking) {
        waiting_signal = number;
        return;
    }
    for (planned *each = latest; each; each = each->earlier) {
        unlink(each->output.temporary); /* on every rank: a launcher may kill some outright */
        shoal_unlock_output(&each->lock);
    }
    raise(number);
}

/* Ctrl-C or the end of a job's time must not leave half a file. A signal that is ignored or handled
 * already stays so. */
static void catch_endings(void) {
    static const int endings[] = {SIGHUP, SIGINT, SIGTERM};
    const struct sigaction removal = {.sa_handler = remove_and_end, .sa_flags = (int)SA_RESETHAND};
    for (int64_t i = 0; i < SHOAL_COUNT(endings); i++) {
        struct sigaction old;
        if (sigaction(endings[i], NULL, &old) == 0 && old.sa_handler == SIG_DFL)
            sigaction(endings[i], &removal, NULL);
    }
}

static void remove_on_signals(planned *self) {
    self->earlier = latest;
    latest = self;
}

static void abandon(void *item) {
    planned *self = item;
    if (self->lock.is_held)
        unlink(self->output.temporary);
    shoal_unlock_output(&self->lock);
    for (planned *volatile *link = &latest; *link; link = &(*link)->earlier)
        if (*link == self) {
            *link = self->earlier;
            return;
        }
}

static void check_what_it_replaces(shoal_arena *arena, const shoal_output *output,
                                   const shoal_list *inputs) {
    struct stat old;
    if (stat(output->path, &old) != 0)
        return;
    if (!S_ISREG(old.st_mode))
        shoal_fail_to_write(output, S_ISDIR(old.st_mode) ? "it is a folder" : "it is not a file");
    for (int64_t i = 0; i < inputs->count; i++)
        if (shoal_is_same_file(&old, shoal_split_path(arena, inputs->items[i]).file))
            shoal_misuse(output->world, "the output %s would replace the input %s", output->path,
                         inputs->items[i]);
    if (access(output->path, W_OK) != 0)
        shoal_fail_to_write(output, strerror(errno));
}

/* Unlike realpath, it also follows a link to a file that is yet to be made. */
static void follow_links(shoal_arena *arena, shoal_output *output) {
    const char *path = output->path;
    char target[PATH_MAX];
    ssize_t length = 0;
    for (int links = 0; (length = readlink(path, target, sizeof target)) > 0; links++) {
        if (links == MOST_LINKS) {
            shoal_fail_to_write(output, strerror(ELOOP));
            return;
        }
        path = shoal_format(arena, "%.*s%.*s", target[0] == '/' ? 0 : shoal_folder_length(path),
                            path, (int)length, target);
    }
    snprintf(output->final, PATH_MAX, "%s", path);
}

static void take_lock(shoal_arena *arena, planned *self, uint32_t tag) {
    is_locking = true;
    const char *obstacle = shoal_lock_output(arena, self->output.final, tag, &self->lock);
    remove_on_signals(self);
    is_locking = false;
    if (waiting_signal)
        remove_and_end(waiting_signal);
    if (obstacle)
        shoal_fail_to_write(&self->output, obstacle);
}

static void claim_names(shoal_arena *arena, planned *self) {
    shoal_output *output = &self->output;
    follow_links(arena, output);
    uint32_t tag = 0;
    if (getentropy(&tag, sizeof tag) != 0)
        shoal_fail_to_write(output, strerror(errno));
    else if (!output->path[0])
        shoal_misuse(output->world, "the output's name is empty");
    else if (strcmp(output->path, "-") == 0)
        shoal_misuse(output->world, "-o takes a file; ranks cannot share standard output");
    else if (snprintf(output->temporary, PATH_MAX, SHOAL_TEMPORARY_NAME, output->final, tag) >=
             PATH_MAX)
        shoal_fail_to_write(output, strerror(ENAMETOOLONG));
    if (!shoal_has_failed(output->world))
        take_lock(arena, self, tag);
}

shoal_status shoal_plan_output(shoal_arena *arena, const char *path, const shoal_list *inputs,
                               const shoal_output **output) {
    shoal_world *world = arena->world;
    planned *plan = SHOAL_NEW_HANDLE(arena, planned, abandon);
    TRY(shoal_agree(world));
    shoal_output *self = &plan->output;
    self->world = world;
    self->path = path;
    catch_endings();
    if (world->rank == 0) {
        check_what_it_replaces(arena, self, inputs);
        claim_names(arena, plan);
    }
    TRY(shoal_agree(world));
    shoal_broadcast(world, self->temporary, sizeof self->temporary, 0);
    if (world->rank > 0)
        remove_on_signals(plan);
    TRY(shoal_begin_output(self)); /* a trial */
    if (access(self->temporary, W_OK) != 0)
        shoal_fail(world, "cannot write %s: rank %d does not see the same folder as rank 0", path,
                   world->rank);
    TRY(shoal_agree(world));
    if (world->rank == 0)
        unlink(self->temporary);
    *output = self;
    return SHOAL_OK;
}

/* Those who could use the old file can use the new one, and nobody else. */
static bool inherit_access(int file, const struct stat *old) {
    const bool keeps_group = fchown(file, (uid_t)-1, old->st_gid) == 0;
    /* File systems with no permissions of their own, such as FAT, refuse. */
    return fchmod(file, (old->st_mode & (keeps_group ? 0666 : 0606)) | 0600) == 0 ||
           errno == EPERM || errno == EOPNOTSUPP;
}

static shoal_status begin(const shoal_output *output, bool is_private) {
    if (output->world->rank == 0) {
        struct stat old;
        const bool inherits = !is_private && stat(output->final, &old) == 0;
        const int file = open(output->temporary, O_WRONLY | O_CREAT | O_EXCL,
                              is_private || inherits ? 0600 : 0666);
        if (file < 0 || (inherits && !inherit_access(file, &old)))
            shoal_fail_to_write(output, strerror(errno));
        if (file >= 0)
            close(file);
    }
    return shoal_agree(output->world);
}

shoal_status shoal_begin_output(const shoal_output *output) {
    return begin(output, false);
}

shoal_status shoal_begin_private_output(const shoal_output *output) {
    return begin(output, true);
}

static void flush_to_disk(const shoal_output *output) {
    const int file = open(output->temporary, O_WRONLY);
    if (file < 0 || fdatasync(file) != 0)
        shoal_fail_to_write(output, strerror(errno));
    if (file >= 0)
        close(file);
}

/* A crash soon after a rename can leave the new file with holes. That loses data only if it
 * replaced one, so only then is the wait for the disk worth while. Each node has its own cache. */
shoal_status shoal_finish_output(const shoal_output *output) {
    shoal_world *world = output->world;
    TRY(shoal_agree(world));
    shoal_defer_stops(true); /* a job that has its result is not told to run again */
    const bool replaces = shoal_total(world, world->rank == 0 && access(output->final, F_OK) == 0);
    if (replaces && world->node_rank == 0)
        flush_to_disk(output);
    TRY(shoal_agree(world));
    if (world->rank == 0 && rename(output->temporary, output->final) != 0)
        shoal_fail_to_write(output, strerror(errno));
    return shoal_agree(world);
}
