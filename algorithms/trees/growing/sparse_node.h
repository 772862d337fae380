/* A node of a sparse table. A split there mostly takes a few rows from many, so the rows are
 * indexed by column once, and the node then follows the side that has the zeros, split after split.
 * Each costs only the cells of the columns that it tries. All calls are local, but on a sharded
 * table all ranks set, search and split a node together, and each moves its own rows. */
#pragma once

#include "algorithms/trees/growing/split.h"

enum { SHOAL_SPENT_ROWS = 8 }; /* the factor by which a node's rows may shrink */

typedef struct shoal_sparse_node shoal_sparse_node;

/* When memory runs out it notes a failure: agree before using the result. */
shoal_sparse_node *shoal_new_sparse_node(shoal_arena *arena, const shoal_binned_table *table,
                                         shoal_criterion criterion, int64_t min_leaf);

/* Starts at a node. It uses up the amounts in `rows`, and copies the rows themselves. */
void shoal_set_sparse_node(shoal_sparse_node *node, shoal_node_rows *rows);

/* As shoal_find_split, but a key may stand for many rows. */
const shoal_split *shoal_find_sparse_split(shoal_sparse_node *node, shoal_splitter *splitter,
                                           int64_t features, shoal_random *random);

/* Moves the rows on one side of that split to `taken`, and gives their number. */
int32_t shoal_take_side(shoal_sparse_node *node, const shoal_split *split, shoal_drawn_row *taken,
                        bool *is_right);

/* Whether the rows that are left may be pure, or are too little of the start for its index and
 * its scales to suit them. */
bool shoal_is_spent(const shoal_sparse_node *node);

int32_t shoal_rows_left(const shoal_sparse_node *node); /* on all ranks */

void shoal_take_rest(const shoal_sparse_node *node, shoal_drawn_row *taken);
