/* A table's rows as sharded arrays of a model. Of the three forms, the two not in use are empty. */
#pragma once

#include "algorithms/field.h"

typedef struct shoal_stored_points {
    int64_t columns;
    shoal_partition float32_rows, float64_rows, sparse_rows, entries;
    const float *rows_float32;
    const double *rows_float64;
    const int32_t *sparse_lengths, *sparse_columns;
    const double *sparse_values;

    shoal_rows own; /* not a field: this rank's rows, in any form */
} shoal_stored_points;

/* For a model that starts with a shoal_stored_points. */
#define SHOAL_STORED_POINTS_FIELDS                                                                 \
    {SHOAL_SHARDED_MATRIX(shoal_stored_points, rows_float32, float32_rows, columns),               \
     .help = "the encoded training rows, if they are dense float32"},                              \
        {SHOAL_SHARDED_MATRIX(shoal_stored_points, rows_float64, float64_rows, columns),           \
         .help = "the encoded training rows, if they are dense float64"},                          \
        {SHOAL_SHARDED_VECTOR(shoal_stored_points, sparse_lengths, sparse_rows),                   \
         .help = "how many values each training row has, if they are sparse"},                     \
        {SHOAL_SHARDED_VECTOR(shoal_stored_points, sparse_columns, entries),                       \
         .help = "the column of each of those values"},                                            \
    {                                                                                              \
        SHOAL_SHARDED_VECTOR(shoal_stored_points, sparse_values, entries),                         \
            .help = "the values of the sparse rows, end to end"                                    \
    }

/* Collective. The table must outlive the result. */
SHOAL_CHECKED shoal_status shoal_store_points(shoal_arena *arena, const shoal_table *table,
                                              shoal_stored_points *stored);

/* Collective. Checks that loaded fields hold `count` sound rows, and sets `own`. */
SHOAL_CHECKED shoal_status shoal_restore_points(shoal_arena *arena, int64_t count,
                                                shoal_stored_points *stored);
