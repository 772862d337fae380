#include "algorithms/trees/exact/descend.h"

#include "algorithms/kernels/trees/descent.h"

/* All rows take a step in turn, so that none waits for its next node. */
void shoal_descend_by_bounds(const shoal_tree *tree, const shoal_rows *rows, const uint8_t *bins,
                             const uint8_t *skipped, uint32_t *outcomes) {
    const shoal_tree own = *tree;
    const shoal_rows view = *rows;
    const uint32_t first_stop = (uint32_t)shoal_first_stop(tree);
    uint32_t walking[SHOAL_WALK_ROWS], places[SHOAL_WALK_ROWS] = {0};
    int64_t count = 0;
    for (uint32_t row = 0; row < view.count; row++) {
        walking[count] = row;
        count += !skipped || !skipped[row];
    }
    while (count) {
        int64_t kept = 0;
        for (int64_t i = 0; i < count; i++) {
            const uint32_t row = walking[i], at = places[i];
            const shoal_node node = shoal_node_at(&own, at);
            const int64_t column = shoal_node_column(node), cell = row * view.columns + column;
            const double value =
                view.starts ? shoal_cell_at(&view, row, column) : shoal_value_at(&view, cell);
            const uint32_t next = shoal_next_node(
                &own, node, shoal_bin_by_bound(node, own.bounds[at], bins[cell], value));
            outcomes[row] = next - first_stop;
            walking[kept] = row;
            places[kept] = next;
            kept += next < first_stop;
        }
        count = kept;
    }
}
