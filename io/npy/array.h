/* A NumPy .npy file of one or two dimensions, mapped into memory. */
#pragma once

#include "mpi/table.h"

typedef struct shoal_npy {
    const char *path;
    int64_t rows, columns;
    int64_t row_step, column_step, size; /* in bytes */
    char kind;                           /* NumPy's letter: b, i, u, f, or for text S or U */
    bool is_swapped;
    const char *cells;
} shoal_npy;

/* Collective. The array has at least one cell. */
SHOAL_CHECKED shoal_status shoal_open_npy(shoal_arena *arena, const char *path, shoal_npy *array);

static inline bool shoal_npy_is_text(const shoal_npy *array) {
    return array->kind == 'S' || array->kind == 'U';
}
