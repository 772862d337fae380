/* Takes dense rows down a model's trees by their values. Binning a row costs more than a few steps
 * do, so this suits a single tree. All calls are local. */
#pragma once

#include "algorithms/trees/model/ensemble.h"

/* Whether it can, and would take fewer steps for a row than there are columns to bin. */
bool shoal_does_value_walk_pay(const shoal_ensemble *ensemble, const shoal_table *table);

/* Sets each local row's sums, or notes a lack of memory. */
void shoal_sum_by_values(shoal_arena *arena, const shoal_ensemble *ensemble,
                         const shoal_table *table, double *sums);
