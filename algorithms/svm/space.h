/* Rows in the form that the kernel is computed from, held once on each node. */
#pragma once

#include "algorithms/kernels/svm/similarities.h"

enum { SHOAL_BATCH_LINES = 96 }; /* a strip's values for this many rows stay in the first cache */

typedef struct shoal_space {
    shoal_similarity similarity;
    const double *origin; /* subtracted from dense rows; zero with sparse ones */
    shoal_svm_points points;
    void *strip_room;
    float *batch[SHOAL_BATCH_LINES]; /* scratch, of SHOAL_STRIP values each */
    const float *tabulated;          /* NULL, or the kernel between all its rows, in padded lines */
} shoal_space;

/* Collective. Given the similarity and the origin, takes in the table's rows, and chooses the
 * fastest arithmetic that is precise for them. */
SHOAL_CHECKED shoal_status shoal_fill_space(shoal_arena *arena, const shoal_table *table,
                                            shoal_space *space);

/* Up to SHOAL_STRIP other rows, in the space's form. */
typedef struct shoal_queries {
    shoal_svm_points points;
    void *narrow, *wide; /* room for the copies that are needed */
} shoal_queries;

/* Local. The first notes a failure when memory runs out. Queries that are copied may be added
 * after `before` others. */
shoal_queries shoal_new_queries(shoal_arena *arena, const shoal_space *space);
void shoal_place_queries(const shoal_space *space, const shoal_rows *rows, int64_t before,
                         shoal_queries *queries);

/* Local. Rows 0, 1, 2 and so on. Notes a failure when memory runs out. */
shoal_point_list shoal_list_first_points(shoal_arena *arena, const shoal_svm_points *points,
                                         int64_t count);

/* Local. The rows of `list` from `first`, at most `most` of them. */
static inline shoal_point_list shoal_part_of_list(const shoal_point_list *list, int64_t first,
                                                  int64_t most) {
    return (shoal_point_list){list->points, list->rows + first,
                              shoal_min(most, list->count - first)};
}

/* Local. The strip that starts at `first` in a list. It lasts until the next one. */
shoal_strip shoal_pack_strip(const shoal_space *space, const shoal_point_list *list, int64_t first);

/* Local. The kernels' `compare`, for a packed strip of the space's own rows. */
void shoal_compare_own(const shoal_space *space, const shoal_point_list *list,
                       const shoal_strip *strip, float *const *lines, int64_t at);

/* Collective. Computes every value once, for the last two to look up while `arena` lasts. */
SHOAL_CHECKED shoal_status shoal_tabulate_space(shoal_arena *arena, shoal_space *space);
