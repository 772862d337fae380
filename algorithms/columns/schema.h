/* What a model remembers about its input, so that any later file is prepared the same way. */
#pragma once

#include "mpi/table.h"

typedef enum shoal_task { SHOAL_INFER_TASK, SHOAL_CLASSIFY, SHOAL_REGRESS } shoal_task;
typedef enum shoal_scale {
    SHOAL_UNSCALED,
    SHOAL_STANDARD,
    SHOAL_LOG1P,
    SHOAL_AUTO_SCALE
} shoal_scale;

typedef struct shoal_schema {
    unsigned traits;   /* the algorithm's; they say what must be filled and expanded */
    shoal_scale scale; /* never SHOAL_AUTO_SCALE */
    int64_t columns;
    const shoal_column *column;
    bool is_unnamed;
    const double *fill;   /* by column: its mean, which stands in for a gap */
    const double *centre; /* by column: a number becomes (x - centre) / spread */
    const double *spread;
    shoal_column target; /* its categories are the classes */
    shoal_conventions conventions;
} shoal_schema;

/* Collective. Learns the schema from a raw table whose numbers have a profile, or else are plain,
 * and then leaves `fill` at 0. Words that none of its rows has are left out. */
SHOAL_CHECKED shoal_status shoal_learn_schema(shoal_arena *arena, const shoal_table *table,
                                              unsigned traits, shoal_scale scale,
                                              shoal_schema *schema);

/* Local. Whether the algorithm would get these columns as they are, if they had no gaps. */
bool shoal_are_columns_plain(const shoal_table *table, unsigned traits, shoal_scale scale);

/* Local. Tables with no rows: the columns that the model reads, and the ones that its algorithm
 * sees after categories are expanded. The second notes a failure when memory runs out. */
shoal_table shoal_raw_shape(const shoal_schema *schema);
shoal_table shoal_encoded_shape(shoal_arena *arena, const shoal_schema *schema);

/* Local. How many columns of 0 and 1 replace this one; 0 if it stays a single column. */
int64_t shoal_expansion(const shoal_schema *schema, int64_t column);

/* Local. A column's name for a reader: "column 3" where the file gave none. */
const char *shoal_column_title(shoal_arena *arena, const shoal_table *shape, int64_t column);
