/* Tries every threshold of one column at a node, for --bins exact. It sorts the node's rows by
 * value and moves them left one at a time, at a constant cost each however many classes there are.
 * Gains are float64, since neighbouring thresholds of a large node differ by less than float32
 * tells. All calls are local. */
#pragma once

#include "algorithms/trees/growing/node_rows.h"

typedef enum shoal_gap_side { SHOAL_GAPS_LEFT, SHOAL_GAPS_RIGHT, SHOAL_NO_GAPS } shoal_gap_side;

typedef struct shoal_exact_cut {
    double gain;     /* as a shoal_cut's */
    double bound;    /* greater values go right */
    bool parts_gaps; /* all values go right */
    shoal_gap_side gaps;
} shoal_exact_cut;

typedef struct shoal_sweep shoal_sweep;

/* For a table that has `values`. When memory runs out it notes a failure. */
shoal_sweep *shoal_new_sweep(shoal_arena *arena, const shoal_binned_table *table);

shoal_exact_cut shoal_sweep_column(shoal_sweep *sweep, const shoal_node_rows *node, int64_t column);

/* Writes 1 for each of the node's rows that goes right, and 0 for the others. */
void shoal_find_sides(const shoal_binned_table *table, const shoal_node_rows *node, int64_t column,
                      shoal_exact_cut cut, uint8_t *is_right);
