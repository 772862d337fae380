/* Two ways to share one tree's outcome, less its mean, among the columns. All calls are local. */
#pragma once

#include "algorithms/trees/model/node.h"

enum { SHOAL_DEEPEST_SHAPLEY = 256 };

typedef struct shoal_weighed_tree {
    shoal_tree tree;
    int64_t depth, outputs;
    double *covers; /* by node */
    double *means;  /* nodes x outputs: what is explained, averaged over the leaves by cover */
} shoal_weighed_tree;

/* Rows as bins, and where their contributions add up. Nodes name a column by its place. */
typedef struct shoal_ledger {
    int64_t rows, places;
    const uint8_t *bins;    /* rows x places */
    const int32_t *columns; /* by place: the column that gets the credit */
    double *contributions;  /* at row * row_stride + column * column_stride + output */
    int64_t row_stride, column_stride;
    shoal_rows values; /* for trees with bounds */
} shoal_ledger;

/* The bin that node `at` tests. */
static inline uint8_t shoal_bin_at(const shoal_ledger *ledger, int64_t row, const shoal_tree *tree,
                                   int64_t at, shoal_node node) {
    const int64_t place = shoal_node_column(node);
    const uint8_t bin = ledger->bins[row * ledger->places + place];
    return tree->bounds
               ? shoal_bin_by_bound(node, tree->bounds[at], bin,
                                    shoal_cell_at(&ledger->values, row, ledger->columns[place]))
               : bin;
}

/* Each split on a row's way earns the change in the mean. It costs the depth for each row. */
void shoal_credit_paths(const shoal_weighed_tree *weighed, const shoal_ledger *ledger);

/* The points at which shoal_credit_shapley works on every node, for each row. */
static inline int64_t shoal_shapley_points(int64_t depth, int64_t columns) {
    return shoal_pieces(shoal_min(depth, columns), 2);
}

/* For trees up to SHOAL_DEEPEST_SHAPLEY deep. Notes a failure if memory runs out. */
void shoal_credit_shapley(shoal_world *world, const shoal_weighed_tree *tree,
                          const shoal_ledger *ledger);
