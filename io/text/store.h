/* Collects batches into a rank's part of a table. Values are float32 until one needs more. */
#pragma once

#include "io/text/batch.h"

typedef struct shoal_store {
    shoal_arena *arena;
    const shoal_plan *plan;
    shoal_partition rows;
    int64_t filled;
    shoal_type type;
    void *values;
    int32_t *labels;
    double *numbers;
} shoal_store;

/* Local. These note a failure when memory runs out. */
shoal_store shoal_new_store(shoal_arena *arena, const shoal_plan *plan, shoal_partition rows);
void shoal_store_batch(shoal_store *store, const shoal_batches *batches);

/* Local. Gives the memory back to the arena. */
void shoal_discard_store(shoal_store *store);

/* Collective. Agrees on the type and the categories, and makes the table. */
SHOAL_CHECKED shoal_status shoal_finish_store(shoal_store *store, shoal_findings *findings,
                                              shoal_table *table);
