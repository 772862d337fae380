#include "io/output.h"

#include "io/path.h"
#include "mpi/collectives.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

void shoal_fail_to_write(const shoal_output *output, const char *reason) {
    shoal_fail(output->world, "cannot write %s: %s", output->path, reason);
}

static void remove_temporary(void *item) {
    const shoal_output *output = item;
    if (output->temporary[0] && output->world->rank == 0)
        unlink(output->temporary);
}

static bool is_same_file(const struct stat *file, const char *path) {
    struct stat other;
    return stat(path, &other) == 0 && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

static void check_what_it_replaces(shoal_arena *arena, const shoal_output *output,
                                   const shoal_list *inputs) {
    struct stat old;
    if (stat(output->path, &old) != 0)
        return;
    if (!S_ISREG(old.st_mode))
        shoal_fail_to_write(output, S_ISDIR(old.st_mode) ? "it is a folder" : "it is not a file");
    for (int64_t i = 0; i < inputs->count; i++)
        if (is_same_file(&old, shoal_split_path(arena, inputs->items[i]).file))
            shoal_misuse(output->world, "the output %s would replace the input %s", output->path,
                         inputs->items[i]);
    if (access(output->path, W_OK) != 0)
        shoal_fail_to_write(output, strerror(errno));
}

static void choose_names(shoal_output *output) {
    if (!realpath(output->path, output->final))
        snprintf(output->final, PATH_MAX, "%s", output->path);
    uint32_t tag = 0;
    if (getentropy(&tag, sizeof tag) != 0)
        shoal_fail_to_write(output, strerror(errno));
    else if (!output->path[0])
        shoal_misuse(output->world, "the output's name is empty");
    else if (snprintf(output->temporary, PATH_MAX, "%s.%08x.part", output->final, tag) >= PATH_MAX)
        shoal_fail_to_write(output, strerror(ENAMETOOLONG));
    if (shoal_has_failed(output->world))
        output->temporary[0] = '\0';
}

shoal_status shoal_plan_output(shoal_arena *arena, const char *path, const shoal_list *inputs,
                               const shoal_output **output) {
    shoal_world *world = arena->world;
    shoal_output *self = SHOAL_NEW_HANDLE(arena, shoal_output, remove_temporary);
    TRY(shoal_agree(world));
    self->world = world;
    self->path = path;
    if (world->rank == 0) {
        check_what_it_replaces(arena, self, inputs);
        choose_names(self);
    }
    TRY(shoal_agree(world));
    shoal_broadcast(world, self->temporary, sizeof self->temporary, 0);
    /* The trial file goes again at once, so that a job killed in training leaves nothing. */
    TRY(shoal_begin_output(self));
    if (access(self->temporary, W_OK) != 0)
        shoal_fail(world, "cannot write %s: rank %d does not see the same folder as rank 0", path,
                   world->rank);
    TRY(shoal_agree(world));
    remove_temporary(self);
    *output = self;
    return SHOAL_OK;
}

shoal_status shoal_begin_output(const shoal_output *output) {
    if (output->world->rank == 0) {
        struct stat old;
        const bool replaces = stat(output->final, &old) == 0;
        const mode_t mode = replaces ? (old.st_mode & 0666) | 0600 : 0666; /* private stays so */
        const int file = open(output->temporary, O_WRONLY | O_CREAT | O_EXCL, mode);
        if (file < 0 || close(file) != 0)
            shoal_fail_to_write(output, strerror(errno));
    }
    return shoal_agree(output->world);
}

/* A crash soon after a rename can leave the new file empty. That loses data only if it replaced
 * one, so only then is the wait for the disk worth while. */
static bool is_safe_to_rename(const shoal_output *output) {
    if (access(output->final, F_OK) != 0)
        return true;
    const int file = open(output->temporary, O_WRONLY);
    if (file < 0)
        return false;
    const bool is_synced = fdatasync(file) == 0;
    return close(file) == 0 && is_synced;
}

shoal_status shoal_finish_output(const shoal_output *output) {
    TRY(shoal_agree(output->world));
    if (output->world->rank == 0 &&
        !(is_safe_to_rename(output) && rename(output->temporary, output->final) == 0))
        shoal_fail_to_write(output, strerror(errno));
    return shoal_agree(output->world);
}
