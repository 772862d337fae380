/* A table whose columns are made from another's, a block at a time as it is read. Choosing columns,
 * joining files and encoding for a model are all views. */
#pragma once

#include "mpi/table.h"

/* How one column, or one run of columns of 0 and 1, is made. */
typedef struct shoal_step {
    int64_t from;              /* the source's column; -1 gives zeros */
    const int32_t *renumbered; /* for categories: the new position of each, or -1 for a gap */
    const double *levels;      /* for numbers that become categories: the distinct ones, sorted */
    int64_t level_count;
    int64_t expansion; /* how many columns of 0 and 1 replace the categories; 0 keeps one column */
} shoal_step;

typedef struct shoal_view_plan {
    int64_t count;
    const shoal_step *steps;
    const shoal_column *column; /* of the result */
    bool is_sparse;             /* the result; a sparse source always gives a sparse one */
    bool is_float64;            /* likewise */

    /* What is done to numbers, in this order. Each array has a value for each step, or is NULL. */
    const double *gap_numbers; /* these count as gaps */
    int64_t gap_number_count;
    const double *fill;
    bool takes_logs; /* x becomes ln(1 + |x|), with its sign */
    const double *centre, *spread;
} shoal_view_plan;

/* Collective. The view keeps the source's rows, target and weights, and the source's memory and the
 * plan's must outlive it. Reading an infinite value through it notes a failure. */
SHOAL_CHECKED shoal_status shoal_view(shoal_arena *arena, const shoal_table *source,
                                      const shoal_view_plan *plan, shoal_table *view);

/* Local. Whether a table is a view that only fills gaps and refuses infinities. If so, `unfilled`
 * becomes the same rows of its source. */
bool shoal_find_unfilled(const shoal_table *table, shoal_table *unfilled);

/* Collective. A sparse block costs more to make than to use, so for many passes this keeps a sparse
 * view's rows, unless its source is streamed or memory is short. It leaves any other table as it
 * is. */
SHOAL_CHECKED shoal_status shoal_hold_sparse_view(shoal_arena *arena, shoal_table *table);
