/* The median of what a model's trees predict, weighted by their votes.
 *
 * All trees' leaves are sorted by value once. A row's ballot then has a bit for each leaf that it
 * reached, and needs no sorting. Votes are integers, so both ways to the median find the same one.
 * All calls are local. */
#pragma once

#include "algorithms/trees/model/ensemble.h"

typedef struct shoal_ranked_leaves {
    int64_t words;  /* in a ballot */
    int64_t total;  /* of all trees' votes */
    int64_t *ranks; /* by place in the ensemble's `values` */
    double *values; /* by rank, as is */
    int64_t *votes;
} shoal_ranked_leaves;

/* Notes a failure when memory runs out. */
shoal_ranked_leaves shoal_rank_leaves(shoal_arena *arena, const shoal_ensemble *model);

static inline void shoal_mark_ballot(uint64_t *ballot, int64_t rank) {
    ballot[rank / 64] |= (uint64_t)1 << rank % 64;
}

/* The least value that has half of the votes at or below it. Every tree has marked the ballot. */
double shoal_median_of(const shoal_ranked_leaves *leaves, const uint64_t *ballot);

/* The median of the trees so far. Start from {0}. */
typedef struct shoal_running_median {
    int64_t rank;
    int64_t lead; /* the votes at or below it, less those above */
} shoal_running_median;

/* Marks one more leaf, and gives the median. */
double shoal_move_median(const shoal_ranked_leaves *leaves, uint64_t *ballot, int64_t rank,
                         shoal_running_median *median);
