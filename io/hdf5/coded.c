#include "io/hdf5/coded.h"

#include "algorithms/columns/categorise.h"
#include "io/hdf5/read_labels.h"
#include "io/text/cells/dictionary.h"
#include "mpi/key_index.h"
#include "mpi/spill.h"

#include <string.h>

enum { ROWS_AT_ONCE = 1 << 15 };

static void renumber(const shoal_world *world, int32_t *codes, int64_t count,
                     const int32_t *positions) {
    for (int64_t row = 0; row < count; row++) {
        shoal_reach_row(world, row);
        codes[row] = positions[codes[row]];
    }
}

/* Ids of 2^63 and more have no int64, so they become text. `keys` holds their bits. */
static shoal_status label_unsigned(shoal_arena *arena, const shoal_parcel *keys,
                                   shoal_labels *labels, int32_t *codes, int64_t count) {
    SHOAL_SCRATCH(scratch, arena->world);
    const shoal_labels by_key = shoal_labels_of_unsigned(scratch, keys->items, keys->count);
    TRY(shoal_agree(arena->world));
    TRY(shoal_unite_labels(arena, &by_key, labels));
    const int32_t *positions = shoal_match_labels(scratch, &by_key, labels);
    TRY(shoal_agree(arena->world));
    renumber(arena->world, codes, count, positions);
    return SHOAL_OK;
}

/* Keys that fit are read once, to where their codes will be. HDF5 is slow to widen them. */
static void read_keys(const shoal_dataset *dataset, shoal_type type, int64_t first, int64_t count,
                      bool is_first_pass, int32_t *codes, int64_t *keys) {
    if (H5Tget_size(dataset->type) + (type == SHOAL_UINT64) > sizeof *codes) {
        shoal_read_rows(dataset, type, first, count, keys);
        return;
    }
    if (is_first_pass)
        shoal_read_rows(dataset, SHOAL_INT32, first, count, codes);
    for (int64_t row = 0; row < count; row++)
        keys[row] = codes[row];
}

static shoal_status code_integers(const shoal_dataset *dataset, const shoal_partition *rows,
                                  shoal_labels *labels, int32_t *codes) {
    shoal_arena *arena = dataset->reader->arena;
    SHOAL_SCRATCH(scratch, arena->world);
    const shoal_type type = H5Tget_sign(dataset->type) == H5T_SGN_NONE ? SHOAL_UINT64 : SHOAL_INT64;
    shoal_key_index *index = shoal_key_index_new(scratch);
    int64_t *keys = SHOAL_NEW(scratch, int64_t, ROWS_AT_ONCE);
    TRY(shoal_agree(arena->world));
    for (int64_t first = 0; first < rows->local; first += ROWS_AT_ONCE) {
        const int64_t count = shoal_min(ROWS_AT_ONCE, rows->local - first);
        shoal_reach_row(arena->world, first);
        read_keys(dataset, type, rows->first + first, count, true, codes + first, keys);
        shoal_key_index_add(index, keys, count);
    }
    shoal_parcel sorted;
    TRY(shoal_key_index_unite(index, &sorted));
    for (int64_t first = 0; first < rows->local; first += ROWS_AT_ONCE) {
        const int64_t count = shoal_min(ROWS_AT_ONCE, rows->local - first);
        shoal_reach_row(arena->world, first);
        read_keys(dataset, type, rows->first + first, count, false, codes + first, keys);
        shoal_key_index_find(index, keys, count, codes + first);
    }
    if (type == SHOAL_UINT64 && sorted.count && *(const int64_t *)sorted.items < 0)
        return label_unsigned(arena, &sorted, labels, codes, rows->local);
    *labels = shoal_labels_of_integers(arena, sorted.items, sorted.count);
    return shoal_agree(arena->world);
}

static void look_up_texts(shoal_dictionary *dictionary, const shoal_dataset *dataset, int64_t first,
                          int64_t count, int32_t *codes) {
    SHOAL_SCRATCH(scratch, dictionary->arena.world);
    const shoal_labels texts = shoal_read_unchecked_labels(scratch, dataset, first, count);
    shoal_cell cells[SHOAL_MOST_LOOK_UPS];
    for (int64_t done = 0; done < texts.count; done += SHOAL_MOST_LOOK_UPS) {
        const int64_t some = shoal_min(SHOAL_MOST_LOOK_UPS, texts.count - done);
        const int64_t known = dictionary->count;
        for (int64_t i = 0; i < some; i++)
            cells[i] = (shoal_cell){texts.text[done + i], strchr(texts.text[done + i], '\0')};
        if (!shoal_look_up(dictionary, cells, some, codes + done))
            return;
        for (int64_t i = 0; i < some; i++) {
            if (codes[done + i] < known)
                continue;
            dictionary->meanings[codes[done + i]] = *cells[i].start ? SHOAL_WORD : SHOAL_GAP;
            shoal_require_text(dataset, cells[i].start, first + done + i);
        }
    }
}

static shoal_status code_texts(const shoal_dataset *dataset, const shoal_partition *rows,
                               shoal_labels *labels, int32_t *codes) {
    shoal_arena *arena = dataset->reader->arena;
    SHOAL_SCRATCH(scratch, arena->world);
    shoal_dictionary *dictionary = SHOAL_NEW_HANDLE(scratch, shoal_dictionary, shoal_arena_clear);
    TRY(shoal_agree(arena->world));
    dictionary->arena.world = arena->world;
    for (int64_t first = 0; first < rows->local; first += ROWS_AT_ONCE) {
        shoal_reach_row(arena->world, first);
        look_up_texts(dictionary, dataset, rows->first + first,
                      shoal_min(ROWS_AT_ONCE, rows->local - first), codes + first);
    }
    int32_t *positions = SHOAL_NEW(scratch, int32_t, dictionary->count);
    TRY(shoal_agree(arena->world));
    memset(positions, -1, (size_t)dictionary->count * sizeof *positions); /* a gap gets no other */
    TRY(shoal_unite_dictionaries(arena, dictionary, labels, positions));
    renumber(arena->world, codes, rows->local, positions);
    return SHOAL_OK;
}

static shoal_status code_numbers(const shoal_dataset *dataset, const shoal_partition *rows,
                                 shoal_labels *labels, int32_t **codes) {
    shoal_arena *arena = dataset->reader->arena;
    SHOAL_SCRATCH(scratch, arena->world);
    const double *numbers =
        shoal_load_rows(scratch, dataset, SHOAL_FLOAT64, rows->first, rows->local);
    TRY(shoal_agree(arena->world));
    return shoal_categorise(arena, numbers, rows->local, INT32_MAX, labels, codes);
}

shoal_status shoal_read_coded(shoal_arena *arena, const shoal_dataset *dataset,
                              const shoal_partition *rows, shoal_labels *labels, int32_t **codes) {
    if (dataset->kind == H5T_FLOAT)
        return code_numbers(dataset, rows, labels, codes);
    *codes = SHOAL_NEW_LIST(arena, int32_t, rows->local);
    TRY(shoal_agree(arena->world));
    return dataset->kind == H5T_STRING ? code_texts(dataset, rows, labels, *codes)
                                       : code_integers(dataset, rows, labels, *codes);
}
