/* Shares batches out among groups of ranks. */
#pragma once

#include "algorithms/tuning/trial.h"

/* Collective. Copies the table to every rank, if it is to be shared that way. */
SHOAL_CHECKED shoal_status shoal_plan_sharing(shoal_search *search);

/* Collective. Runs the batches, which it reorders, and gives every rank what came of them.
 * Groups meet to offer a checkpoint when one is due, and a stop drops only the fits under way. */
SHOAL_CHECKED shoal_status shoal_run_batches(shoal_search *search, shoal_batch *batches,
                                             int64_t count);
