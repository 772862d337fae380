/* Scores each training row by the trees that did not draw it. */
#pragma once

#include "algorithms/trees/binning/binned_table.h"
#include "algorithms/trees/model/ensemble.h"

/* Collective. Records oob_accuracy or oob_rmse: in the history after each tree, over the rows that
 * some tree has left out by then, and at the end in the metrics. */
SHOAL_CHECKED shoal_status shoal_score_out_of_bag(shoal_fitting *fitting,
                                                  const shoal_binned_table *table,
                                                  const shoal_ensemble *forest);
