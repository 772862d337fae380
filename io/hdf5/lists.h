/* Lists with an entry for each row of a table: a target, weights or a kept column. One is a plain
 * array, or one of AnnData's groups: `codes` with `categories`, or `values` with a `mask`. */
#pragma once

#include "io/hdf5/reader.h"
#include "mpi/table.h"

typedef struct shoal_row_list {
    const shoal_reader *reader;
    const char *path;
    const char *beside; /* the array that has the right number of rows, for messages */
    shoal_partition rows;
} shoal_row_list;

/* Local. The path of the list that a user means by `name`: a path, a column of /obs, or what
 * `import` kept. NULL where there is none. */
const char *shoal_find_list(const shoal_reader *reader, const char *name);

/* Local. What it was called before `import` or in /obs, or else its path. */
const char *shoal_list_name(const shoal_reader *reader, const char *path);

/* Local. The path of the array that has the list's length. NULL if `path` is no list. */
const char *shoal_list_entries(const shoal_reader *reader, const char *path);

/* Collective. As categories; see shoal_read_coded. */
SHOAL_CHECKED shoal_status shoal_read_list_codes(const shoal_row_list *list, shoal_arena *arena,
                                                 shoal_labels *labels, int32_t **codes);

/* Collective. NULL for a list that only labels can hold. */
SHOAL_CHECKED shoal_status shoal_read_list_numbers(const shoal_row_list *list,
                                                   const double **numbers);

/* Collective. A label for each of this rank's rows. */
SHOAL_CHECKED shoal_status shoal_read_list_cells(const shoal_row_list *list, shoal_labels *cells);
