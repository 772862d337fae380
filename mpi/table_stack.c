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

/* How many of a part's rows go to each rank, and come from each. */
typedef struct route {
    int64_t *sent, *received;
    int64_t first, arriving; /* their local rows in the whole table */
} route;

static void move_items(shoal_world *world, const route *way, const void *items, size_t size,
                       void *all) {
    if (all)
        shoal_exchange_into(world, items, way->sent, size, (char *)all + (size_t)way->first * size,
                            way->received);
}

/* Dense rows go straight to their places. */
static shoal_status move_rows(shoal_row_store *store, const route *way, const shoal_table *part) {
    shoal_world *world = store->arena->world;
    SHOAL_SCRATCH(scratch, world);
    shoal_table moved = {.is_sparse = part->is_sparse};
    const shoal_rows *rows = &moved.source.whole;
    TRY(shoal_table_hold(scratch, part, &moved.source.whole));
    if (!part->is_sparse) {
        move_items(world, way, rows->values, shoal_dense_row_bytes(rows), store->values);
        store->rows += way->arriving;
        store->used += way->arriving * part->columns;
        return SHOAL_OK;
    }
    TRY(shoal_send_rows(scratch, &moved, way->sent, way->arriving, &moved));
    shoal_claim_values(store, rows->starts[rows->count]);
    TRY(shoal_agree(world));
    for (int64_t row = 0; row < way->arriving; row++)
        shoal_append_row(store, rows, row);
    return shoal_agree(world);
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
    route way = {.sent = SHOAL_NEW(scratch, int64_t, world->size),
                 .received = SHOAL_NEW(scratch, int64_t, world->size),
                 .first = self->store.rows};
    TRY(shoal_agree(world));
    shoal_count_by_owner(world, self->rows.global, offset + part->rows.first, part->rows.local,
                         way.sent);
    shoal_count_by_owner(world, part->rows.global, self->rows.first - offset, self->rows.local,
                         way.received);
    for (int rank = 0; rank < world->size; rank++)
        way.arriving += way.received[rank];
    TRY(move_rows(&self->store, &way, part));
    move_items(world, &way, part->labels, sizeof *self->labels, self->labels);
    move_items(world, &way, part->numbers, sizeof *self->numbers, self->numbers);
    move_items(world, &way, part->weights, sizeof *self->weights, self->weights);
    for (int64_t i = 0; i < part->kept_count; i++) {
        const char **cells = self->cells + i * self->rows.local;
        TRY(move_cells(self->store.arena, &part->kept[i].cells, way.sent, cells + way.first));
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
    stack self = {.store = shoal_new_row_store(arena, parts, rows.local, 0),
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
