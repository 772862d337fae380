#include "io/input/fold_keys.h"

#include "algorithms/columns/target.h"
#include "io/text/cells/cell.h"
#include "mpi/key_index.h"
#include "mpi/sort.h"

#include <string.h>

/* Gives what the cell means, and a key that sorts as its time does. */
static shoal_meaning read_time(const char *text, const shoal_spelling *spelling, int64_t *key) {
    double time = 0;
    const shoal_meaning meaning =
        shoal_meaning_of((shoal_cell){text, strchr(text, '\0')}, spelling, &time);
    *key = (int64_t)(shoal_key_of_number(time) ^ UINT64_C(1) << 63);
    return meaning;
}

static shoal_status number_times(shoal_arena *arena, const char *name, const shoal_labels *cells,
                                 const shoal_input_request *input, int32_t **keys, int64_t *count) {
    const shoal_spelling spelling = {'.', .dates = input->dates, .gaps = input->missing};
    int64_t *times = SHOAL_NEW(arena, int64_t, cells->count);
    shoal_key_index *index = shoal_key_index_new(arena);
    *keys = SHOAL_NEW(arena, int32_t, cells->count);
    for (int64_t row = 0; row < cells->count && !shoal_has_failed(arena->world); row++) {
        const shoal_meaning meaning = read_time(cells->text[row], &spelling, &times[row]);
        if (meaning != SHOAL_NUMBER)
            shoal_fail(arena->world, "the time in column '%s' is '%.60s', %s", name,
                       cells->text[row],
                       meaning > SHOAL_NUMBER && meaning < SHOAL_AMOUNT
                           ? "so give --dates day-first or month-first"
                           : "which is not a number or a date");
    }
    TRY(shoal_agree(arena->world));
    shoal_parcel sorted;
    shoal_key_index_add(index, times, cells->count);
    TRY(shoal_key_index_unite(index, &sorted));
    shoal_key_index_find(index, times, cells->count, *keys);
    *count = sorted.count;
    return SHOAL_OK;
}

static shoal_status number_groups(shoal_arena *arena, const shoal_labels *cells, int32_t **keys,
                                  int64_t *count) {
    shoal_labels groups;
    TRY(shoal_unite_labels(arena, cells, &groups));
    *keys = shoal_match_labels(arena, cells, &groups);
    *count = groups.count;
    return shoal_agree(arena->world);
}

shoal_status shoal_read_fold_keys(shoal_arena *arena, const shoal_table *raw,
                                  const shoal_kept_column *column, const shoal_input_request *input,
                                  shoal_fold_request *request) {
    SHOAL_SCRATCH(scratch, arena->world);
    const char **text = SHOAL_NEW(scratch, const char *, raw->rows.local);
    TRY(shoal_agree(arena->world));
    shoal_labels cells = {.text = text};
    for (int64_t row = 0; row < raw->rows.local; row++)
        if (!shoal_has_target(raw) || shoal_has_target_at(raw, row))
            text[cells.count++] = column->cells.text[row];
    int32_t *keys = NULL;
    TRY(request->is_ordered
            ? number_times(scratch, column->name, &cells, input, &keys, &request->key_count)
            : number_groups(scratch, &cells, &keys, &request->key_count));
    shoal_parcel own;
    TRY(shoal_repartition(arena, keys, cells.count, sizeof *keys, &own));
    request->keys = own.items;
    return SHOAL_OK;
}
