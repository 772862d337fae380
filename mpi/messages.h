/* What code below jobs/ has to tell the user. It prints nothing itself: rank 0's listener does.
 * All calls are local, and only rank 0's are heard, so agree on a count before reporting it. */
#pragma once

#include "mpi/world.h"

typedef struct shoal_listener {
    void (*note)(const char *message);
    void (*warning)(const char *message);
    void (*progress)(const char *unit, int64_t done, int64_t total);
} shoal_listener;

/* A choice that was made for the user. --quiet hides it. */
void shoal_note(const shoal_world *world, const char *format, ...) SHOAL_PRINTF(2);

void shoal_warn(const shoal_world *world, const char *format, ...) SHOAL_PRINTF(2);

/* Cheap enough to call for every block. `unit` is a plural, such as "trees". */
void shoal_progress(const shoal_world *world, const char *unit, int64_t done, int64_t total);
