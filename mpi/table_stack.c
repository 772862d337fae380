#include "mpi/table_copy.h"

#include <string.h>

/* A table that parts are added to. */
typedef struct stack {
    shoal_row_store store;
    shoal_partition rows;
    int32_t *labels;
    double *numbers, *weights;
    shoal_kept_column *kept;
    const char **cells; /* of the kept columns, one after another */
} stack;

static void append_items(void *all, int64_t first, const void *items, int64_t count, size_t size) {
    if (items)
        memcpy((char *)all + (size_t)first * size, items, (size_t)count * size);
}

static shoal_status move_cells(shoal_arena *arena, const shoal_labels *cells, const int64_t *counts,
                               const char **arrived) {
    SHOAL_SCRATCH(scratch, arena->world);
    int64_t total = 0;
    for (int64_t row = 0; row < cells->count; row++)
        total += (int64_t)strlen(cells->text[row]) + 1;
    char *packed = SHOAL_NEW(scratch, char, total);
    int64_t *bytes = SHOAL_NEW(scratch, int64_t, arena->world->size);
    TRY(shoal_agree(arena->world));
    char *next = packed;
    for (int64_t rank = 0, row = 0; rank < arena->world->size; rank++) {
        const char *start = next;
        for (const int64_t end = row + counts[rank]; row < end; row++)
            next = stpcpy(next, cells->text[row]) + 1;
        bytes[rank] = next - start;
    }
    shoal_parcel moved;
    TRY(shoal_exchange(arena, packed, bytes, 1, &moved));
    for (next = moved.items; next < (char *)moved.items + moved.count; next += strlen(next) + 1)
        *arrived++ = next;
    return SHOAL_OK;
}

/* `offset` is the part's first row in the whole table. */
static shoal_status add_part(stack *self, const shoal_table *part, int64_t offset) {
    shoal_world *world = self->store.arena->world;
    SHOAL_SCRATCH(scratch, world);
    int64_t *counts = SHOAL_NEW(scratch, int64_t, world->size);
    shoal_table moved = *part;
    TRY(shoal_table_hold(scratch, part, &moved.source.whole));
    TRY(shoal_agree(world));
    shoal_count_by_owner(world, self->rows.global, offset, part->rows.global, counts);
    const int64_t arriving = counts[world->rank];
    shoal_count_by_owner(world, self->rows.global, offset + part->rows.first, part->rows.local,
                         counts);
    TRY(shoal_send_rows(scratch, &moved, counts, arriving, &moved));
    const int64_t first = self->store.rows;
    append_items(self->labels, first, moved.labels, arriving, sizeof *self->labels);
    append_items(self->numbers, first, moved.numbers, arriving, sizeof *self->numbers);
    append_items(self->weights, first, moved.weights, arriving, sizeof *self->weights);
    for (int64_t row = 0; row < arriving; row++)
        shoal_append_row(&self->store, &moved.source.whole, row);
    for (int64_t i = 0; i < part->kept_count; i++) {
        const char **cells = self->cells + i * self->rows.local;
        TRY(move_cells(self->store.arena, &part->kept[i].cells, counts, cells + first));
        const bool is_text = part->kept[i].cells.kind == SHOAL_TEXT_LABELS ||
                             (offset > 0 && self->kept[i].cells.kind == SHOAL_TEXT_LABELS);
        self->kept[i] = (shoal_kept_column){
            part->kept[i].name,
            {self->store.rows, cells, is_text ? SHOAL_TEXT_LABELS : SHOAL_NUMBER_LABELS}};
    }
    return shoal_agree(world);
}

shoal_status shoal_table_stack(shoal_arena *arena, const shoal_table *parts, int64_t count,
                               shoal_table *table) {
    int64_t global = 0;
    for (int64_t i = 0; i < count; i++)
        global += parts[i].rows.global;
    const shoal_partition rows = shoal_own_partition(arena->world, global);
    stack self = {.store = shoal_new_row_store(arena, parts, rows.local),
                  .rows = rows,
                  .labels = parts->labels ? SHOAL_NEW(arena, int32_t, rows.local) : NULL,
                  .numbers = parts->numbers ? SHOAL_NEW(arena, double, rows.local) : NULL,
                  .weights = parts->weights ? SHOAL_NEW(arena, double, rows.local) : NULL,
                  .kept = SHOAL_NEW(arena, shoal_kept_column, parts->kept_count),
                  .cells = SHOAL_NEW(arena, const char *, parts->kept_count *rows.local)};
    TRY(shoal_agree(arena->world));
    for (int64_t i = 0, offset = 0; i < count; offset += parts[i++].rows.global)
        TRY(add_part(&self, &parts[i], offset));
    for (int64_t i = 0; i < parts->kept_count; i++)
        shoal_agree_on_kind(arena->world, &self.kept[i].cells);
    *table = *parts;
    table->rows = rows;
    table->profile = NULL;
    table->source = (shoal_source){.whole = shoal_stored_rows(&self.store, parts)};
    table->labels = self.labels;
    table->numbers = self.numbers;
    table->weights = self.weights;
    table->kept = self.kept;
    return SHOAL_OK;
}
