#include "io/text/store.h"

#include <math.h>
#include <string.h>

enum { FLOAT32_COUNTS_TO = 1 << 24 };

shoal_store shoal_new_store(shoal_arena *arena, const shoal_plan *plan, shoal_partition rows) {
    shoal_store store = {.arena = arena,
                         .plan = plan,
                         .rows = rows,
                         .type = SHOAL_FLOAT32,
                         .values = SHOAL_NEW(arena, float, rows.local * plan->columns)};
    if (plan->target >= 0 && shoal_has_categories(&plan->fields[plan->target]))
        store.labels = SHOAL_NEW(arena, int32_t, rows.local);
    else if (plan->target >= 0)
        store.numbers = SHOAL_NEW(arena, double, rows.local);
    return store;
}

void shoal_discard_store(shoal_store *store) {
    shoal_release(store->arena, store->values);
    shoal_release(store->arena, store->labels);
    shoal_release(store->arena, store->numbers);
}

/* This nearly always happens in the first batch, when the float32 pages are still untouched. */
static void widen(shoal_store *store) {
    double *wide = SHOAL_NEW(store->arena, double, store->rows.local * store->plan->columns);
    if (!wide)
        return;
    const float *narrow = store->values;
    for (int64_t at = 0; at < store->filled * store->plan->columns; at++)
        wide[at] = (double)narrow[at];
    shoal_release(store->arena, narrow);
    store->values = wide;
    store->type = SHOAL_FLOAT64;
}

/* How many columns from `first` on are neighbours in the file too. */
static int64_t run_from(const shoal_plan *plan, int64_t first) {
    int64_t end = first + 1;
    while (end < plan->columns && plan->sources[end] == plan->sources[end - 1] + 1)
        end++;
    return end - first;
}

/* Gives whether nothing was lost. */
static bool narrow_into(float *to, const double *from, int64_t count) {
    int is_changed = 0;
    for (int64_t i = 0; i < count; i++) {
        to[i] = (float)from[i];
        is_changed |= islessgreater((double)to[i], from[i]);
    }
    return !is_changed;
}

static bool copy_columns(shoal_store *store, const shoal_batches *batches) {
    const shoal_plan *plan = store->plan;
    bool is_exact = true;
    for (int64_t first = 0, run; first < plan->columns; first += run) {
        run = run_from(plan, first);
        for (int64_t row = 0; row < batches->rows; row++) {
            const double *from = batches->values + row * plan->field_count + plan->sources[first];
            const int64_t to = (store->filled + row) * plan->columns + first;
            if (store->type == SHOAL_FLOAT32)
                is_exact &= narrow_into((float *)store->values + to, from, run);
            else
                memcpy((double *)store->values + to, from, (size_t)run * sizeof *from);
        }
    }
    return is_exact;
}

void shoal_store_batch(shoal_store *store, const shoal_batches *batches) {
    if (!copy_columns(store, batches)) {
        widen(store);
        copy_columns(store, batches);
    }
    for (int64_t row = 0; store->plan->target >= 0 && row < batches->rows; row++) {
        const double value = batches->values[row * store->plan->field_count + store->plan->target];
        if (store->labels)
            store->labels[store->filled + row] = isnan(value) ? -1 : (int32_t)value;
        else
            store->numbers[store->filled + row] = value;
    }
    store->filled += batches->rows;
}

/* A column of categories, and where each of this rank's codes stands among all ranks'. */
typedef struct renumbering {
    int64_t column;
    const int32_t *positions;
} renumbering;

static shoal_status describe_field(shoal_store *store, shoal_arena *scratch, int64_t field,
                                   shoal_findings *findings, shoal_column *column,
                                   const int32_t **positions) {
    column->name = store->plan->fields[field].name;
    if (!shoal_has_categories(&store->plan->fields[field]))
        return SHOAL_OK;
    int32_t *found = SHOAL_NEW(scratch, int32_t, findings[field].categories.count);
    *positions = found;
    return shoal_unite_dictionaries(store->arena, &findings[field].categories, &column->categories,
                                    found);
}

static void renumber_columns(shoal_store *store, const renumbering *changes, int64_t count) {
    float *narrow = store->values;
    double *wide = store->values;
    for (int64_t row = 0; row < store->rows.local && count > 0; row++) {
        for (const renumbering *change = changes; change < changes + count; change++) {
            const int64_t at = row * store->plan->columns + change->column;
            if (store->type == SHOAL_FLOAT32 && !isnan(narrow[at]))
                narrow[at] = (float)change->positions[(int32_t)narrow[at]];
            else if (store->type == SHOAL_FLOAT64 && !isnan(wide[at]))
                wide[at] = change->positions[(int32_t)wide[at]];
        }
    }
}

static shoal_status finish_columns(shoal_store *store, shoal_findings *findings,
                                   shoal_table *table) {
    shoal_world *world = store->arena->world;
    SHOAL_SCRATCH(scratch, world);
    shoal_column *columns = SHOAL_NEW(store->arena, shoal_column, store->plan->columns);
    renumbering *changes = SHOAL_NEW(scratch, renumbering, store->plan->columns);
    TRY(shoal_agree(world));
    int64_t count = 0;
    bool needs_float64 = shoal_total(world, store->type == SHOAL_FLOAT64) > 0;
    for (int64_t column = 0; column < store->plan->columns; column++) {
        changes[count].column = column;
        TRY(describe_field(store, scratch, store->plan->sources[column], findings, &columns[column],
                           &changes[count].positions));
        count += changes[count].positions != NULL;
        needs_float64 |= columns[column].categories.count > FLOAT32_COUNTS_TO;
    }
    if (needs_float64 && store->type == SHOAL_FLOAT32)
        widen(store);
    TRY(shoal_agree(world));
    renumber_columns(store, changes, count);
    table->column = columns;
    return SHOAL_OK;
}

static shoal_status finish_target(shoal_store *store, shoal_findings *findings,
                                  shoal_table *table) {
    SHOAL_SCRATCH(scratch, store->arena->world);
    const int32_t *positions = NULL;
    TRY(describe_field(store, scratch, store->plan->target, findings, &table->target, &positions));
    for (int64_t row = 0; positions && row < store->rows.local; row++)
        store->labels[row] = store->labels[row] < 0 ? -1 : positions[store->labels[row]];
    table->labels = store->labels;
    table->numbers = store->numbers;
    return SHOAL_OK;
}

shoal_status shoal_finish_store(shoal_store *store, shoal_findings *findings, shoal_table *table) {
    *table = (shoal_table){.rows = store->rows, .columns = store->plan->columns};
    TRY(finish_columns(store, findings, table));
    if (store->plan->target >= 0)
        TRY(finish_target(store, findings, table));
    table->type = store->type;
    table->source.whole = (shoal_rows){.count = store->rows.local,
                                       .columns = table->columns,
                                       .type = store->type,
                                       .values = store->values};
    return SHOAL_OK;
}
