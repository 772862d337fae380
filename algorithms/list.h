/* A growing list of texts. Start from {0}. All calls are local, and note a lack of memory. */
#pragma once

#include "mpi/arena.h"

typedef struct shoal_list {
    int64_t count;
    const char **items;
} shoal_list;

/* The text is not copied. */
void shoal_append(shoal_arena *arena, shoal_list *list, const char *text);

/* NULL for an empty list. */
const char *shoal_join(shoal_arena *arena, const shoal_list *list, const char *separator);
