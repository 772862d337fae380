/* The table as a matrix X, and its products over lists of rows, with the same bits on any number
 * of ranks. */
#pragma once

#include "mpi/block_sum.h"
#include "mpi/table.h"

/* Some of this rank's rows, in order, with a number for each. */
typedef struct shoal_valued_rows {
    int64_t count;
    int32_t *rows;
    double *values;
    int64_t *starts; /* where each block's rows begin in the list, and the last's end */
} shoal_valued_rows;

enum { SHOAL_DESIGN_SCALARS = 4 };

typedef struct shoal_design {
    shoal_world *world;
    shoal_rows rows;
    bool is_sparse;
    const double *origin; /* subtracted from dense rows */
    const shoal_profile *profile;
    int64_t columns, blocks, most_listed;
    double largest;  /* cell */
    double variance; /* the columns' mean */
    shoal_block_sum *scalars;

    /* Sums by column go block by block, or in whole numbers where a block has too few cells to pay
     * for a vector of its own. */
    shoal_block_sum *vectors;
    int64_t *whole;
} shoal_design;

/* Collective. */
SHOAL_CHECKED shoal_status shoal_open_design(shoal_arena *arena, const shoal_table *table,
                                             const double *origin, shoal_design *x);

/* Collective. A design of all rows, which each node holds once, in a world of this rank alone. A
 * list is one block, of up to `most_listed` rows in any order. */
SHOAL_CHECKED shoal_status shoal_open_lone_design(shoal_arena *arena, const shoal_table *table,
                                                  const double *origin, int64_t most_listed,
                                                  shoal_design *x);

/* Local. Room for the longest list; notes a failure when memory runs out. */
shoal_valued_rows shoal_new_valued_rows(shoal_arena *arena, const shoal_design *x);

/* Local. Sets the list's values to its rows' products with `vector`. */
void shoal_design_multiply(const shoal_design *x, const double *vector,
                           const shoal_valued_rows *list);

/* Collective. Sets `sum` to that of the listed rows, or their squares, times their values. */
void shoal_design_sum(const shoal_design *x, const shoal_valued_rows *list, bool squares,
                      double *sum);

/* Collective. The mean of the list's values, with `weights` in the same order; 0 for no weight. */
double shoal_listed_mean(const shoal_design *x, const shoal_valued_rows *list,
                         const double *weights);

/* Collective. The sum of `weights`, which are in the list's order. */
double shoal_listed_weight(const shoal_design *x, const shoal_valued_rows *list,
                           const double *weights);

/* Local. */
double shoal_column_dot(const shoal_design *x, const double *left, const double *right);
