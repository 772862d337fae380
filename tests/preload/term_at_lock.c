/* Preloaded into a program, this sends it TERM once it has made the file $LOCK, before the call
 * returns. */
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int open(const char *path, int flags, ...) {
    va_list rest;
    va_start(rest, flags);
    const mode_t mode = va_arg(rest, mode_t);
    va_end(rest);
    const int file = openat(AT_FDCWD, path, flags, mode);
    const char *lock = getenv("LOCK");
    if (file >= 0 && lock && strcmp(path, lock) == 0)
        raise(SIGTERM);
    return file;
}
