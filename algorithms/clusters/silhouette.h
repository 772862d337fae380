#pragma once

#include "algorithms/record.h"
#include "mpi/table.h"

/* Collective. Adds "silhouette" to the scores, unless fewer than two clusters have weight.
 * `labels` has each local row's cluster. */
SHOAL_CHECKED shoal_status shoal_score_silhouette(const shoal_table *table, const int32_t *labels,
                                                  int64_t clusters, shoal_record *scores);
