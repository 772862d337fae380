/* The training rows as the solver sees them. It works with standardised columns z, whatever their
 * units, and never stores those: the rows are held as float32, in place if that does no damage. */
#pragma once

#include "mpi/table.h"

typedef struct shoal_design {
    const shoal_table *table;
    shoal_rows rows;
    double largest; /* of the held values' magnitudes */

    /* By column. z = (held - mean) x factor = (the table's value - its origin) x per_unit. */
    double *mean, *factor;
    double *per_unit; /* 0 for a constant column */
    double *reach;    /* the largest magnitude of z */
    double *variance; /* of z: below 1 where the penalty outweighs the data */

    double mean_weight;
    float *weights; /* by row, over their mean; NULL if the table has none */
} shoal_design;

/* Local. The value of a column at which z is 0. */
double shoal_design_origin(const shoal_table *table, int64_t column);

/* Collective. */
SHOAL_CHECKED shoal_status shoal_design_new(shoal_arena *arena, const shoal_table *table, double l2,
                                            shoal_design *design);
