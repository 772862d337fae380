/* How a long fit is stopped and taken up again, on any number of ranks and with the same bits.
 *
 * A fit lists what changes between its iterations in one function, which serves both to save and to
 * restore. What it can work out again exactly, it leaves out. Every function is collective.
 *
 *     static void list_state(shoal_state *state, void *context) {
 *         solver *self = context;
 *         SHOAL_KEEP(state, "done", &self->done, 1);
 *         SHOAL_KEEP_ROWS(state, "scores", self->scores, &self->table->rows, self->outputs);
 *     }
 *
 *     const shoal_resumable work = {"solver", list_state, &self};
 *     TRY(shoal_resume(fitting->checkpoints, &work, NULL));
 *     while (self.done < iterations) {
 *         ...
 *         TRY(shoal_offer_checkpoint(fitting->checkpoints, &work));
 *     }
 *
 * The fit's history and metrics are kept without being listed. A checkpoint holds only the stage
 * that offered it, and earlier stages save nothing until a resumed fit reaches that one. Before a
 * run's first offer a signal stops it at any agreement; from then on, only at an offer. */
#pragma once

#include "algorithms/record.h"
#include "mpi/partition.h"

/* NULL where a fit is not to be checkpointed, which every function here accepts. */
typedef struct shoal_checkpoints shoal_checkpoints;

typedef struct shoal_state shoal_state;

typedef struct shoal_resumable {
    const char *name; /* tells a fit's stages apart */
    void (*list)(shoal_state *state, void *context);
    void *context;
} shoal_resumable;

/* Restores the work if an earlier run left a checkpoint of it. `was_restored` may be NULL. */
SHOAL_CHECKED shoal_status shoal_resume(shoal_checkpoints *checkpoints, const shoal_resumable *work,
                                        bool *was_restored);

/* Saves the work if that is due, and gives SHOAL_STOPPED if the job is then to end. Otherwise it
 * costs one small reduction. */
SHOAL_CHECKED shoal_status shoal_offer_checkpoint(shoal_checkpoints *checkpoints,
                                                  const shoal_resumable *work);

/* Local. Whether this rank would have a checkpoint taken now. Ranks that work apart look at it
 * after each task, and then meet for an offer. */
bool shoal_is_checkpoint_due(shoal_checkpoints *checkpoints);

/* The rest is for `list`. A fault is noted, and agreed afterwards. */

bool shoal_is_restoring(const shoal_state *state);

/* Items that every rank has alike. */
#define SHOAL_KEEP(state, name, items, count) shoal_keep(state, name, items, count, sizeof *(items))
void shoal_keep(shoal_state *state, const char *name, void *items, int64_t count, size_t size);

/* This rank's rows of `width` items. Ranks' shares are consecutive, and may be of any sizes. */
#define SHOAL_KEEP_ROWS(state, name, items, rows, width)                                           \
    shoal_keep_rows(state, name, items, rows, (size_t)(width) * sizeof *(items))
void shoal_keep_rows(shoal_state *state, const char *name, void *items, const shoal_partition *rows,
                     size_t row_bytes);

/* Series that every rank has alike. Restoring replaces the record's. */
void shoal_keep_record(shoal_state *state, const char *name, shoal_record *record);

/* Bytes whose number is not known beforehand, of which each rank may have some. On restoring, every
 * rank sees all of them in the ranks' order, read-only, for as long as `arena` lasts. */
typedef struct shoal_kept_bytes {
    const void *bytes;
    int64_t count;
} shoal_kept_bytes;

void shoal_keep_bytes(shoal_state *state, const char *name, shoal_arena *arena,
                      shoal_kept_bytes *kept);
