/* Takes rows down a tree that has bounds. All calls are local. */
#pragma once

#include "algorithms/trees/model/node.h"

/* Writes the outcomes of up to SHOAL_WALK_ROWS rows, whose bins are row by row. It leaves out those
 * whose `skipped` is not 0, if that is given. */
void shoal_descend_by_bounds(const shoal_tree *tree, const shoal_rows *rows, const uint8_t *bins,
                             const uint8_t *skipped, uint32_t *outcomes);
