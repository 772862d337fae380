/* Reads text, and lists as labels. Calls are local, and note a fault as in reader.h. */
#pragma once

#include "io/hdf5/reader.h"

/* Rows of a list of texts or numbers, as labels in the order given. A look-up may read past each
 * text, by SHOAL_LOOK_UP_REACH bytes. */
shoal_labels shoal_read_labels(shoal_arena *arena, const shoal_dataset *dataset, int64_t first,
                               int64_t count);

/* Its two steps, for a caller that need check each distinct text only once. */
shoal_labels shoal_read_unchecked_labels(shoal_arena *arena, const shoal_dataset *dataset,
                                         int64_t first, int64_t count);
void shoal_require_text(const shoal_dataset *dataset, const char *text, int64_t row);

/* One row's label; "" after a fault. */
const char *shoal_read_label(shoal_arena *arena, const shoal_dataset *dataset, int64_t row);

/* The type that reads stored text as C strings: pointers, or one byte wider for a closing zero. */
hid_t shoal_text_in_memory(shoal_arena *arena, hid_t stored);

/* Points at `count` texts that were read into `items` as `type`. */
const char **shoal_adopt_texts(shoal_arena *arena, hid_t type, void *items, int64_t count);
