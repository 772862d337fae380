#include "io/files/output_lock.h"

#include "io/files/path.h"
#include "mpi/types.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LOCK_NAME "%s.shoal-lock"

/* A job that was just killed takes a moment to go: ranks outlive their launcher by a second. */
enum { TRIES = 40, PAUSE_MICROSECONDS = 50000 };

enum { NOTE_BYTES = 128, TAG_DIGITS = 8 };

/* fcntl and not flock, which GPFS and others keep within one node. */
static bool is_held_by_another(int file, short kind) {
    struct flock whole = {.l_type = kind, .l_whence = SEEK_SET};
    return fcntl(file, F_SETLK, &whole) != 0 && (errno == EAGAIN || errno == EACCES);
}

static bool has_name(int file, const char *path) {
    struct stat status;
    return fstat(file, &status) == 0 && shoal_is_same_file(&status, path);
}

/* Reads the holder's note, and if the holder is dead removes its files. Gives an error number. */
static int remove_if_dead(shoal_arena *arena, const char *output, const char *path, char *note) {
    const int flags = O_NOFOLLOW | O_NONBLOCK;
    const int writable = open(path, O_RDWR | flags); /* not if it is another user's */
    const int file = writable >= 0 ? writable : open(path, O_RDONLY | flags);
    if (file < 0)
        return errno == ENOENT ? 0 : errno;
    const bool is_alive = is_held_by_another(file, writable >= 0 ? F_WRLCK : F_RDLCK);
    note[shoal_max(0, read(file, note, NOTE_BYTES - 1))] = '\0';
    int error = is_alive ? EAGAIN : 0;
    if (!is_alive && has_name(file, path)) {
        unlink(
            shoal_format(arena, SHOAL_TEMPORARY_NAME, output, (uint32_t)strtoul(note, NULL, 16)));
        error = unlink(path) == 0 ? 0 : errno;
    }
    close(file);
    return error;
}

static const char *leave_note(const shoal_output_lock *lock, uint32_t tag) {
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    return dprintf(lock->file, "%08x process %d on %s\n", tag, getpid(), host) < 0 ? strerror(errno)
                                                                                   : NULL;
}

static const char *holder_in(char *note) {
    size_t length = 0;
    while (note[length] >= ' ' && note[length] <= '~')
        length++;
    note[length] = '\0';
    return length > TAG_DIGITS ? note + TAG_DIGITS + 1 : "just started";
}

const char *shoal_lock_output(shoal_arena *arena, const char *output, uint32_t tag,
                              shoal_output_lock *lock) {
    if (snprintf(lock->path, PATH_MAX, LOCK_NAME, output) >= PATH_MAX)
        return strerror(ENAMETOOLONG);
    char note[NOTE_BYTES] = "";
    for (int tries = 0; tries < TRIES; tries++) {
        lock->file = open(lock->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        if (lock->file >= 0) {
            /* Until it is locked, another job can take it for a dead one's. */
            lock->is_held =
                !is_held_by_another(lock->file, F_WRLCK) && has_name(lock->file, lock->path);
            if (lock->is_held)
                return leave_note(lock, tag);
            close(lock->file);
            continue;
        }
        if (errno != EEXIST)
            return strerror(errno);
        const int error = remove_if_dead(arena, output, lock->path, note);
        if (error == EAGAIN)
            usleep(PAUSE_MICROSECONDS);
        else if (error)
            return shoal_format(arena, "%s is in the way: %s", lock->path, strerror(error));
    }
    return shoal_format(arena, "another job (%s) is writing it, and holds %s", holder_in(note),
                        lock->path);
}

void shoal_clear_up_after_killed(shoal_arena *arena, const char *output) {
    char note[NOTE_BYTES];
    remove_if_dead(arena, output, shoal_format(arena, LOCK_NAME, output), note);
}

void shoal_unlock_output(shoal_output_lock *lock) {
    if (!lock->is_held)
        return;
    if (has_name(lock->file, lock->path))
        unlink(lock->path);
    lock->is_held = false; /* only now, or a signal's handler would leave the file */
    close(lock->file);
}
