/* Each user's items of the highest score, found exactly and with no matrix of scores. */
#pragma once

#include "mpi/collectives.h"

/* The same on every rank. An item's score is its bias plus the dot product of the factors. */
typedef struct shoal_offer {
    int64_t count, rank;
    const float *factors; /* count x rank */
    const float *biases;  /* NULL for none */
} shoal_offer;

/* The users that this rank finds items for. */
typedef struct shoal_audience {
    int64_t count;
    int32_t *users; /* rising; each is a row of `factors` and `biases`, after `first_row` */
    int64_t first_row;
    const float *factors;
    const float *biases;  /* NULL for none */
    double mean;          /* added to every score, as a user's bias is */
    int64_t *seen_starts; /* count + 1 places in `seen` */
    int32_t *seen;        /* the items that a user must not get, rising */
} shoal_audience;

/* User after user, the best item first. Of equal scores the lowest item comes first. */
typedef struct shoal_best_items {
    int64_t count;
    int32_t *users, *items, *places; /* places count from 1 */
    double *scores;
} shoal_best_items;

/* Local. */
double shoal_length_of_factors(const float *factors, int64_t rank);

/* Local. Whether the audience's user at that position has seen the item. */
static inline bool shoal_has_seen(const shoal_audience *audience, int64_t member, int32_t item) {
    const int32_t *from = audience->seen + audience->seen_starts[member];
    int64_t count = audience->seen_starts[member + 1] - audience->seen_starts[member];
    for (; count > 1; count -= count / 2)
        from += from[count / 2] <= item ? count / 2 : 0;
    return count && *from == item;
}

/* Collective. A user gets `top` items, or all the unseen ones if those are fewer. */
SHOAL_CHECKED shoal_status shoal_find_best_items(shoal_arena *arena, const shoal_offer *offer,
                                                 const shoal_audience *audience, int64_t top,
                                                 shoal_best_items *best);
