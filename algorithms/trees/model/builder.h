/* Packs a tree as a grower decides it. A tree starts as one open node, 0. Each open node, in any
 * order, is either split, which opens two more, or ended as a leaf. All calls are local.
 *
 * A leaf's cover is the weight of the training rows that reach it. */
#pragma once

#include "algorithms/trees/model/node.h"

typedef struct shoal_builder shoal_builder;

/* For trees of up to `most_leaves` leaves on `columns` columns of bins. `classes` is 0 if leaves
 * hold numbers. When memory runs out it notes a failure: agree before using the result. */
shoal_builder *shoal_new_builder(shoal_arena *arena, int64_t columns, int64_t classes,
                                 int64_t most_leaves);

/* Raises that limit, amid a tree without bounds. The same holds if memory runs out. */
void shoal_enlarge_builder(shoal_builder *builder, int64_t most_leaves);

int64_t shoal_split_count(const shoal_builder *builder); /* in the tree so far */

/* Both give the left child, and the right one follows it. Bins above `threshold` go right. */
int32_t shoal_split_at_threshold(shoal_builder *builder, int32_t node, int64_t column,
                                 int threshold, bool gaps_go_right);
int32_t shoal_split_by_set(shoal_builder *builder, int32_t node, int64_t column,
                           const uint64_t goes_right[SHOAL_BINS / 64]);

/* Gives a split its bound. Either all splits on numbers have one, or none. */
void shoal_set_bound(shoal_builder *builder, int32_t node, double bound);

/* A leaf that gives all to one class. */
void shoal_end_in_class(shoal_builder *builder, int32_t node, int32_t label, double cover);

/* A leaf with a share for each class, or one number. Gives those as zeros, to be set before the
 * next call. Such leaves' outcomes count up from `classes` in the order of these calls. */
double *shoal_end_in_values(shoal_builder *builder, int32_t node, double cover);

/* Takes a tree with no open nodes, and starts the next. The result belongs to `arena` and has a
 * vote of 1. It has no nodes if memory ran out, which is noted. */
shoal_tree shoal_finish_tree(shoal_arena *arena, shoal_builder *builder);
