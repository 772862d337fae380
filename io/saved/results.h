/* Results with a row for each of some rows, such as predictions, on their way to HDF5 or CSV. */
#pragma once

#include "io/files/output.h"
#include "mpi/table.h"

#include <jansson.h>

/* One dataset in HDF5. In CSV, one column, or one for each of a matrix's: `heading`_`part`. */
typedef struct shoal_result {
    const char *name;
    shoal_type type;            /* SHOAL_INT32, SHOAL_INT64 or SHOAL_FLOAT64 */
    const void *values;         /* this rank's rows */
    const shoal_labels *labels; /* if set, the values are int32 positions among these, or -1;
                                 * with no values, these are this rank's cells */
    int64_t width;              /* a matrix's columns; 0 for a single one */
    const char *heading;
    const shoal_labels *parts; /* NULL numbers them from 1 */
} shoal_result;

typedef struct shoal_results {
    const char *format, *algorithm;
    json_t *run;
    shoal_labels classes; /* HDF5 lists them, if there are any */
    shoal_labels columns; /* and these, which are the ones that contributions come from */
    shoal_partition rows; /* in order across the ranks, in any shares */
    int64_t count;
    const shoal_result *items;

    /* Optional, local, and only for HDF5. Points the items' values at this rank's next rows, and
     * gives their number, or 0 at the end. `run` is read only after that. */
    int64_t (*next_piece)(void *context);
    void *context;
} shoal_results;

/* Local. Whether the name asks for text and not HDF5. */
bool shoal_names_text_file(const char *path);

/* Collective. */
SHOAL_CHECKED shoal_status shoal_write_results(const shoal_output *output,
                                               const shoal_results *results);
