/* Lists with an item for each row, such as targets and weights, would outgrow memory on a table
 * that is only streamed. So a job may have long ones lie in files. They are used as any array is,
 * and what has been used leaves memory as a loop goes on. All calls are local. */
#pragma once

#include "mpi/table.h"

enum { SHOAL_SPILL_ROWS = 1 << 20 };

/* Until the arena is cleared, lists of more than `least_bytes` are spilled. */
void shoal_start_spilling(shoal_arena *arena, size_t least_bytes);

/* Like SHOAL_NEW, but a spilled list is a nameless file in TMPDIR. */
#define SHOAL_NEW_LIST(arena, type, count) ((type *)shoal_new_list(arena, count, sizeof(type)))
void *shoal_new_list(shoal_arena *arena, int64_t count, size_t size);

/* Treats a list that `arena` has mapped from a file in the same way. */
void shoal_spill_mapped(shoal_arena *arena, const void *list, size_t bytes);

/* For the arena, when it releases memory early that may be a spilled list. */
void shoal_end_spill(const shoal_world *world, const void *memory);

void shoal_let_go_of_spills(const shoal_world *world);

/* For a loop over a list to call as it goes. */
static inline void shoal_reach_row(const shoal_world *world, int64_t row) {
    if (row % SHOAL_SPILL_ROWS == 0)
        shoal_let_go_of_spills(world);
}

/* Has a pass over the table's blocks make that call. */
void shoal_reach_rows_by_blocks(shoal_arena *arena, shoal_table *table);

/* TMPDIR, or else the system's own. */
const char *shoal_temporary_folder(void);
