/* The candidates of one query, by estimated squared distance. They pile up unsorted, and are cut
 * back to the best now and then, which costs far less than a heap. All calls are local. */
#pragma once

#include "algorithms/distances/neighbors.h"

typedef struct shoal_shortlist {
    float *squares;
    int32_t *rows;
    int64_t count;
    float bar; /* what a candidate must be below; FLT_MAX until there are enough */
} shoal_shortlist;

static inline void shoal_empty_shortlist(shoal_shortlist *list) {
    list->count = 0;
    list->bar = FLT_MAX;
}

static inline void shoal_add_candidate(shoal_shortlist *list, float square, int32_t row) {
    list->squares[list->count] = square > 0 ? square : 0;
    list->rows[list->count++] = row;
}

/* Each has room for `room` candidates. Notes a failure when memory runs out. */
shoal_shortlist *shoal_new_shortlists(shoal_arena *arena, int64_t count, int64_t room);

/* Keeps the best `wanted`, and at most an eighth more. */
void shoal_cut_shortlist(shoal_shortlist *list, int64_t wanted);

/* Puts a shortlist in the order of its true squares. */
typedef struct shoal_ranking {
    double *squares; /* by candidate; the caller sets them */
    int64_t *less, *ties;
    shoal_neighbor *sorted;
} shoal_ranking;

shoal_ranking shoal_new_ranking(shoal_arena *arena, int64_t room);
const shoal_neighbor *shoal_rank_shortlist(const shoal_ranking *ranking,
                                           const shoal_shortlist *list);
