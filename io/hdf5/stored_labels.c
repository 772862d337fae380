#include "io/hdf5/stored_labels.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WIDEST_PADDED_LIST = 256 };

size_t shoal_label_bytes(const shoal_labels *labels) {
    if (labels->kind != SHOAL_TEXT_LABELS)
        return sizeof(int64_t);
    int64_t longest = 1;
    for (int64_t i = 0; i < labels->count; i++)
        longest = shoal_max(longest, (int64_t)strlen(labels->text[i]));
    return (size_t)longest;
}

hid_t shoal_label_type(shoal_arena *arena, shoal_label_kind kind, size_t bytes) {
    if (kind == SHOAL_TEXT_LABELS)
        return shoal_hdf5_text_type(arena, bytes);
    return shoal_hdf5_type(kind == SHOAL_WHOLE_LABELS ? SHOAL_INT64 : SHOAL_FLOAT64);
}

shoal_stored_labels shoal_store_labels(shoal_arena *arena, const shoal_labels *labels,
                                       size_t bytes) {
    void *items = shoal_allocate(arena, labels->count + 1, bytes);
    if (!items)
        return (shoal_stored_labels){.bytes = bytes};
    for (int64_t i = 0; i < labels->count; i++) {
        if (labels->kind == SHOAL_TEXT_LABELS)
            memcpy((char *)items + (size_t)i * bytes, labels->text[i], strlen(labels->text[i]));
        else if (labels->kind == SHOAL_WHOLE_LABELS)
            ((int64_t *)items)[i] = strtoll(labels->text[i], NULL, 10);
        else
            ((double *)items)[i] = strtod(labels->text[i], NULL);
    }
    if (labels->kind == SHOAL_NUMBER_LABELS)
        ((double *)items)[labels->count] = (double)NAN;
    return (shoal_stored_labels){shoal_label_type(arena, labels->kind, bytes), bytes, items,
                                 .gap = (char *)items + (size_t)labels->count * bytes};
}

shoal_stored_labels shoal_store_list(shoal_arena *arena, const shoal_labels *labels) {
    if (shoal_label_bytes(labels) <= WIDEST_PADDED_LIST)
        return shoal_store_labels(arena, labels, shoal_label_bytes(labels));
    return (shoal_stored_labels){shoal_hdf5_text_type(arena, H5T_VARIABLE), sizeof *labels->text,
                                 .items = (const void *)labels->text};
}

static inline void decode(const shoal_stored_labels *stored, const int32_t *codes, int64_t count,
                          size_t bytes, char *items) {
    for (int64_t i = 0; i < count; i++, items += bytes)
        memcpy(items,
               codes[i] < 0 ? stored->gap : (const char *)stored->items + (size_t)codes[i] * bytes,
               bytes);
}

void shoal_decode_labels(const shoal_stored_labels *stored, const int32_t *codes, int64_t count,
                         void *items) {
    if (stored->bytes == sizeof(int64_t)) /* a known size makes each copy one move */
        decode(stored, codes, count, sizeof(int64_t), items);
    else
        decode(stored, codes, count, stored->bytes, items);
}
