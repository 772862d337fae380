/* For mpi/ itself: what its ways of making one table from others share. */
#pragma once

#include "mpi/table.h"

/* Rows being copied one after another. A dense row counts as `columns` values. */
typedef struct shoal_row_store {
    shoal_arena *arena;
    size_t value_bytes;
    int64_t rows, used, room, index_room;
    char *values;
    int64_t *starts;
    int32_t *indices;
} shoal_row_store;

/* Local. They note a lack of memory, and add nothing after a failure. */
shoal_row_store shoal_new_row_store(shoal_arena *arena, const shoal_table *like, int64_t rows,
                                    int64_t stored); /* the least that sparse rows will have */
void shoal_claim_values(shoal_row_store *store, int64_t more); /* of sparse rows about to come */
void shoal_append_row(shoal_row_store *store, const shoal_rows *rows, int64_t row);
shoal_rows shoal_stored_rows(const shoal_row_store *store, const shoal_table *like);

/* Collective. Sends the first counts[0] of `from`'s whole rows to rank 0, and so on. `arriving`
 * come here. */
SHOAL_CHECKED shoal_status shoal_send_rows(shoal_arena *arena, const shoal_table *from,
                                           const int64_t *counts, int64_t arriving,
                                           shoal_table *to);
