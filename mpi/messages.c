#include "mpi/messages.h"

#include <stdarg.h>
#include <stdio.h>

__attribute__((format(printf, 2, 0))) static void tell(void (*hear)(const char *),
                                                       const char *format, va_list arguments) {
    char message[SHOAL_MESSAGE_BYTES];
    vsnprintf(message, sizeof message, format, arguments);
    hear(message);
}

void shoal_note(const shoal_world *world, const char *format, ...) {
    if (!world->listener)
        return;
    va_list arguments;
    va_start(arguments, format);
    tell(world->listener->note, format, arguments);
    va_end(arguments);
}

void shoal_warn(const shoal_world *world, const char *format, ...) {
    if (!world->listener)
        return;
    va_list arguments;
    va_start(arguments, format);
    tell(world->listener->warning, format, arguments);
    va_end(arguments);
}

void shoal_progress(const shoal_world *world, const char *unit, int64_t done, int64_t total) {
    if (world->listener)
        world->listener->progress(unit, done, total);
}
