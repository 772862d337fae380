/* Weights of rows. All functions are collective. */
#pragma once

#include "mpi/table.h"

#define SHOAL_GREATEST_WEIGHT 1e18

/* Fails unless all are from 0 to that, and some are positive. */
SHOAL_CHECKED shoal_status shoal_check_weights(shoal_world *world, const shoal_table *table);

/* How many rows weigh more than 0. */
int64_t shoal_rows_with_weight(shoal_world *world, const shoal_table *table);

/* Reweights the rows so that each class has the same total, and all together the same as before. */
SHOAL_CHECKED shoal_status shoal_balance_classes(shoal_arena *arena, shoal_table *table);

/* The scores that fit best with no columns: the log of each class's share of the weight, or with
 * two classes one score, the second's log odds. */
SHOAL_CHECKED shoal_status shoal_prior_scores(shoal_world *world, const shoal_table *table,
                                              double *scores);
