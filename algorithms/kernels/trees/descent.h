/* Takes binned rows down one tree. */
#pragma once

#include "algorithms/kernels/dispatch.h"
#include "algorithms/trees/model/node.h"

enum { SHOAL_WALK_ROWS = 512 };

/* Up to SHOAL_WALK_ROWS consecutive rows. */
typedef struct shoal_binned_rows {
    const uint8_t *bins;
    int64_t columns;
    bool may_have_gaps;
} shoal_binned_rows;

typedef struct shoal_descent_kernels {
    /* Sets outcomes[row] for the `count` rows in `chosen`, or the first `count` if that is NULL. */
    void (*find_outcomes)(const shoal_tree *tree, const shoal_binned_rows *rows,
                          const uint16_t *chosen, int64_t count,
                          uint32_t outcomes[SHOAL_WALK_ROWS]);
} shoal_descent_kernels;

SHOAL_DECLARE_KERNELS(descent);
