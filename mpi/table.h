/* The sharded table: what readers make and algorithms learn from.
 *
 * A rank has the rows of its partition. They may be in memory, mapped, or still in a file, so code
 * takes them a block at a time unless it must hold them all:
 *
 *     for (int64_t first = 0; first < table->rows.local; first += table->rows.block) {
 *         const shoal_rows rows = shoal_table_block(table, first);
 *         ...
 *     }
 *     TRY(shoal_agree(world));
 *
 * Ratings are a table too: two columns of categories, user and item, and a target of numbers. */
#pragma once

#include "mpi/labels.h"
#include "mpi/partition.h"

enum { SHOAL_FLOAT32_COUNTS_TO = 1 << 24 }; /* more categories than this need float64 */

/* A view of consecutive rows. A gap is NaN; a category is its position among its column's. */
typedef struct shoal_rows {
    int64_t count, columns;
    shoal_type type;        /* SHOAL_FLOAT32 or SHOAL_FLOAT64 */
    const void *values;     /* dense: count x columns, row by row */
    const int64_t *starts;  /* sparse: row r is values[starts[r]] up to values[starts[r + 1]] */
    const int32_t *indices; /* sparse: each value's column, rising within a row */
} shoal_rows;

typedef struct shoal_column {
    const char *name;        /* NULL where the file gives none */
    shoal_labels categories; /* sorted; none for a column of numbers */
    bool is_word; /* it counts a word in a column of text, and is named "column:word"; these come
                     last */
} shoal_column;

/* A column that is carried to the output as it was given, and plays no part in a model. */
typedef struct shoal_kept_column {
    const char *name;
    shoal_labels cells; /* one for each of this rank's rows; all ranks' are of one kind */
} shoal_kept_column;

/* How a file spelled its values, as the options --missing, --dates and --first-index put it, so
 * that a later file is read alike. NULL is the usual way. */
typedef struct shoal_conventions {
    const char *missing, *dates, *first_index;
    int64_t width; /* of a file with no names, before any column was left out; otherwise 0 */
    const char *percentages; /* the names of the columns that had % signs, a line each */
} shoal_conventions;

/* A column's finite values over all ranks, unweighted. With none, all four measures are 0. */
typedef struct shoal_profile {
    int64_t gaps;
    double least, greatest, mean, variance;
} shoal_profile;

/* Where a rank's rows come from. At least one of `whole` and `read` is set. */
typedef struct shoal_source {
    shoal_rows whole; /* all of this rank's rows, if whole.values is set */
    /* Local. One block, valid until the next call. On a fault it notes that and gives zeros. */
    shoal_rows (*read)(void *context, int64_t first, int64_t count);
    void *context;
    int64_t skipped; /* rows of `read` that come before the table's */
} shoal_source;

typedef struct shoal_table {
    shoal_partition rows;
    int64_t columns;
    const shoal_column *column;
    bool is_unnamed;              /* the file has no header, so any names are only positions */
    const shoal_profile *profile; /* by column; set on the table that `fit` gets */
    shoal_type type;
    bool is_sparse;
    shoal_source source;

    /* The target of each local row is in `labels` if `target` has categories, which are then the
     * classes, and otherwise in `numbers`. Both are NULL with no target. A reader leaves a gap as
     * -1 or NaN; algorithms never see one. */
    shoal_column target;
    const int32_t *labels;
    const double *numbers;
    const double *weights; /* per local row; NULL when rows count alike */

    int64_t kept_count;
    const shoal_kept_column *kept;
    shoal_conventions conventions;
} shoal_table;

static inline bool shoal_has_target(const shoal_table *table) {
    return table->labels || table->numbers;
}

static inline double shoal_weight(const shoal_table *table, int64_t local_row) {
    return table->weights ? table->weights[local_row] : 1;
}

/* The value at an offset into `rows->values`. */
static inline double shoal_value_at(const shoal_rows *rows, int64_t at) {
    return rows->type == SHOAL_FLOAT32 ? (double)((const float *)rows->values)[at]
                                       : ((const double *)rows->values)[at];
}

/* Where a row's values begin, dense or sparse. */
static inline int64_t shoal_row_start(const shoal_rows *rows, int64_t row) {
    return rows->starts ? rows->starts[row] : row * rows->columns;
}

static inline void shoal_set_value(void *values, shoal_type type, int64_t at, double value) {
    if (type == SHOAL_FLOAT32)
        ((float *)values)[at] = (float)value;
    else
        ((double *)values)[at] = value;
}

static inline size_t shoal_dense_row_bytes(const shoal_rows *rows) {
    return (size_t)rows->columns * shoal_type_bytes(rows->type);
}

/* Local. One cell of dense or sparse rows. */
double shoal_cell_at(const shoal_rows *rows, int64_t row, int64_t column);

/* Local. */
shoal_rows shoal_rows_slice(const shoal_rows *rows, int64_t first, int64_t count);

/* Local. Copies `length` bytes, at least 4, of each row. Rows start a step of bytes apart. */
void shoal_copy_strided(char *to, int64_t to_step, const char *from, int64_t from_step,
                        int64_t rows, int64_t length);

/* Local. The block that starts at local row `first`, valid until the next call on this table. */
shoal_rows shoal_table_block(const shoal_table *table, int64_t first);

/* Local. Only the features of some of this rank's rows, from the start of a block. */
shoal_table shoal_table_slice(const shoal_table *table, int64_t first, int64_t count);

/* Local. How many values this rank's rows of a sparse table store. */
int64_t shoal_count_stored(const shoal_table *table);

/* Collective. The same for all ranks' rows, or every cell of a dense table. */
int64_t shoal_total_stored(shoal_world *world, const shoal_table *table);

/* Collective. All of this rank's rows at once; they are copied only if they have to be. */
SHOAL_CHECKED shoal_status shoal_table_hold(shoal_arena *arena, const shoal_table *table,
                                            shoal_rows *all);

/* Collective. A table in memory of the rows whose `is_chosen` is set, partitioned afresh. It has no
 * kept columns. */
SHOAL_CHECKED shoal_status shoal_table_select(shoal_arena *arena, const shoal_table *table,
                                              const bool *is_chosen, shoal_table *chosen);

/* Collective. Takes a table whose `source.whole` and targets are in order across the ranks, in any
 * shares, and gives a copy that has a proper partition. */
SHOAL_CHECKED shoal_status shoal_table_repartition(shoal_arena *arena, const shoal_table *uneven,
                                                   shoal_table *table);

/* Collective. One table in memory, of the rows of parts that have the same columns, type and
 * classes. */
SHOAL_CHECKED shoal_status shoal_table_stack(shoal_arena *arena, const shoal_table *parts,
                                             int64_t count, shoal_table *table);

/* Collective. This rank's rows of a table that is held whole, after the shuffle that `key` names.
 */
SHOAL_CHECKED shoal_status shoal_table_shuffle(shoal_arena *arena, const shoal_table *table,
                                               uint64_t key, shoal_rows *shuffled);

/* Local. A column's name, or its position from 1, which is written to `spare`. */
const char *shoal_column_name(const shoal_column *columns, int64_t column,
                              char spare[SHOAL_NUMBER_BYTES]);
