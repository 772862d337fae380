/* All ranks' targets, and the rows with weight in the order of their classes. Numbers are one
 * class. */
#pragma once

#include "mpi/table.h"

typedef struct shoal_roster {
    const int32_t *labels; /* these three are by global row, or NULL */
    const double *numbers, *weights;
    int32_t *rows;
    int64_t *starts; /* where each class's rows begin, and the last's end */
} shoal_roster;

/* Collective. */
SHOAL_CHECKED shoal_status shoal_make_roster(shoal_arena *arena, const shoal_table *table,
                                             shoal_roster *roster);

static inline int64_t shoal_class_size(const shoal_roster *roster, int32_t label) {
    return roster->starts[label + 1] - roster->starts[label];
}
