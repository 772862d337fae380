/* Writes one of shoal's HDF5 files in two steps. Rank 0 alone lays the file out and writes what
 * every rank has whole; then all ranks write their own rows, through parallel HDF5 if they are on
 * several nodes.
 *
 * Every rank makes the same calls. A fault is noted, makes later calls do nothing, and is agreed
 * by the next call that returns a status. Groups come into being as paths name them. */
#pragma once

#include "algorithms/field.h"
#include "io/files/output.h"

#include <jansson.h>

typedef struct shoal_writer shoal_writer;

/* A dataset that the ranks write their own rows to. */
typedef struct shoal_slot shoal_slot;

/* Collective. `format` is such as "shoal-model". `algorithm` may be NULL. */
SHOAL_CHECKED shoal_status shoal_start_writing(shoal_arena *arena, const shoal_output *output,
                                               const char *format, const char *algorithm,
                                               shoal_writer **writer);

shoal_world *shoal_writer_world(const shoal_writer *self);

/* Puts an array in `group`, which is "" for the root. A sharded one must last until the end. */
void shoal_put_array(shoal_writer *self, const char *group, const shoal_array *array);

void shoal_put_labels(shoal_writer *self, const char *group, const char *name,
                      const shoal_labels *labels);

/* Makes attributes of the text, numbers, booleans and pairs of integers in a JSON object, on an
 * array or a group. */
void shoal_put_attributes(shoal_writer *self, const char *path, json_t *attributes);

/* Room for an array whose values come later, through shoal_fill. NULL after a fault. */
shoal_slot *shoal_reserve(shoal_writer *self, const char *group, const shoal_array *shape);

/* Collective. The same for a list of `rows` labels, which are from any of `count` lists. */
shoal_slot *shoal_reserve_labels(shoal_writer *self, const char *name, int64_t rows,
                                 const shoal_labels *lists, int64_t count);

/* Collective. Ends the first step. Only those who call shoal_fill need to. */
SHOAL_CHECKED shoal_status shoal_open_slots(shoal_writer *self);

/* Local. Writes global rows from `first`. */
void shoal_fill(const shoal_slot *slot, int64_t first, int64_t count, const void *values);

/* Local. The same with labels: by their positions in the first reserved list, where a negative one
 * is empty text or NaN, or as they are. */
void shoal_fill_coded(shoal_slot *slot, int64_t first, int64_t count, const int32_t *codes);
void shoal_fill_cells(const shoal_slot *slot, int64_t first, const shoal_labels *cells);

/* Collective. Writes all that was put, after which only attributes may follow. */
SHOAL_CHECKED shoal_status shoal_write_so_far(shoal_writer *self);

/* Collective. Closes the file and gives it its name. */
SHOAL_CHECKED shoal_status shoal_finish_writing(shoal_writer *self);
