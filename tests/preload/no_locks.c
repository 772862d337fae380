/* Preloaded into a program, this makes every file system refuse locks, as Lustre and NFS can. */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/file.h>

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int flock(int file, int operation) {
    (void)file, (void)operation;
    errno = ENOSYS;
    return -1;
}

int fcntl(int file, int command, ...) {
    if (command == F_SETLK || command == F_SETLKW) {
        errno = ENOLCK;
        return -1;
    }
    va_list rest;
    va_start(rest, command);
    void *argument = va_arg(rest, void *);
    va_end(rest);
    int (*real)(int, int, ...) = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, "fcntl");
    return real(file, command, argument);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
