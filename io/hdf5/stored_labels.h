/* Labels as HDF5 holds them: int64, float64 or UTF-8 text, by their kind. All calls are local, and
 * note a failure when memory runs out. */
#pragma once

#include "io/hdf5/library.h"
#include "mpi/labels.h"

typedef struct shoal_stored_labels {
    hid_t type;
    size_t bytes; /* of one item */
    const void *items;
    const void *gap; /* the item for no label */
} shoal_stored_labels;

/* Text has the width of the longest label, since ranks cannot write any other kind together. */
size_t shoal_label_bytes(const shoal_labels *labels);

hid_t shoal_label_type(shoal_arena *arena, shoal_label_kind kind, size_t bytes);
shoal_stored_labels shoal_store_labels(shoal_arena *arena, const shoal_labels *labels,
                                       size_t bytes);

/* The same for a list that one rank writes, where one long label need not widen all the rest. */
shoal_stored_labels shoal_store_list(shoal_arena *arena, const shoal_labels *labels);

/* Copies the item of each code. */
void shoal_decode_labels(const shoal_stored_labels *stored, const int32_t *codes, int64_t count,
                         void *items);
