/* Small matrices that show a table of ratings, or the items of a model of one. Each is the same on
 * every rank, and for any number of them. */
#pragma once

#include "algorithms/ratings/als.h"

typedef struct shoal_rating_grid {
    int64_t rows, columns;
    int64_t *users, *items; /* positions among the table's, by falling mean of all their ratings */
    double *values;         /* rows x columns; NaN where there is no rating */
    int64_t filled;         /* of these cells */
    int64_t all_filled;     /* of the whole table's */
    bool has_busiest_users; /* and not an even sample, which would be nearly blank */
} shoal_rating_grid;

/* Collective. Of too many items it takes the most rated. Of too many users it takes ones that are
 * evenly spaced in the order of their means, or else those with the most ratings. */
SHOAL_CHECKED shoal_status shoal_gather_rating_grid(shoal_arena *arena, const shoal_table *table,
                                                    int64_t most_users, int64_t most_items,
                                                    shoal_rating_grid *grid);

typedef struct shoal_item_cosines {
    int64_t count;
    int64_t *items; /* positions among the model's, with similar ones together */
    double *values; /* count x count; NaN for an item whose factors are all 0 */
} shoal_item_cosines;

/* Collective. Between the factors of the `most` most rated items. */
SHOAL_CHECKED shoal_status shoal_gather_item_cosines(shoal_arena *arena,
                                                     const shoal_als_model *model, int64_t most,
                                                     shoal_item_cosines *cosines);
