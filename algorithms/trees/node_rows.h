/* The training rows that reach a node, and their targets as the integers that split search sums.
 * All calls are local. */
#pragma once

#include "algorithms/kernels/cuts.h"
#include "algorithms/trees/binned_table.h"

enum { SHOAL_MOST_TREE_CLASSES = 1 << 24 };

typedef struct shoal_node_rows {
    shoal_drawn_row *drawn;
    shoal_node_sums sums;
    bool is_pure;
    double weight;    /* in the table's units, after its `per_unit` */
    double mean;      /* of a target of numbers */
    double gain_unit; /* what a cut's gain of 1 is in the table's units */

    int32_t weight_mask;               /* the bits of `weights` that are not a count */
    int32_t *weights, *targets, *ones; /* the channels' amounts */
    double *products;
} shoal_node_rows;

/* Room for any node of the table. Notes a failure when memory runs out. */
shoal_node_rows shoal_new_node_rows(shoal_arena *arena, const shoal_binned_table *table,
                                    shoal_criterion criterion, int64_t min_leaf);

void shoal_set_node_rows(shoal_node_rows *node, const shoal_binned_table *table,
                         shoal_drawn_row *drawn, int32_t count);

/* Writes each class's share of the weight into zeroed `values`, or the mean. */
void shoal_node_values(const shoal_node_rows *node, const shoal_binned_table *table,
                       double *values);
