/* Applies an affine function to a table's rows, in float64. Sparse rows stay sparse. It uses only
 * the function's slopes, origin and level. A score may be infinite; one that overflows both ways is
 * a failure. */
#pragma once

#include "algorithms/linear/affine.h"

typedef struct shoal_scorer shoal_scorer;

/* Local; agree before using the result. */
shoal_scorer *shoal_scorer_new(shoal_arena *arena, const shoal_affine *affine,
                               const shoal_table *table);

/* Local. Writes the scores of the block that starts at local row `first`, as rows x outputs, and
 * gives the number of its rows. */
int64_t shoal_score_block(shoal_scorer *self, int64_t first, double *scores);

/* Collective. The scores of all this rank's rows. */
SHOAL_CHECKED shoal_status shoal_affine_scores(shoal_arena *arena, const shoal_affine *affine,
                                               const shoal_table *table, double **scores);
