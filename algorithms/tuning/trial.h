/* Fits and scores candidates on one fold, on the ranks of one group. */
#pragma once

#include "algorithms/tuning/search.h"

/* Candidates that share their work on one fold. */
typedef struct shoal_batch {
    int64_t fold, count;
    const int64_t *candidates;
    double cost;   /* in seconds, as far as it is known */
    bool is_retry; /* of one candidate from a batch that failed, where no later run would look */
} shoal_batch;

/* Collective in `group`. Its first rank writes the trials. All note a candidate's failure in the
 * search and not in the group, so the only other status is SHOAL_STOPPED. */
SHOAL_CHECKED shoal_status shoal_try_batch(shoal_search *search, shoal_world *group,
                                           const shoal_batch *batch, const shoal_table *training,
                                           const shoal_table *validation);

/* Local. Keeps the failure of the earliest fold, which is the same however the work is shared. */
void shoal_keep_failure(shoal_search *search, const shoal_failure *failure);
