#include "algorithms/scores/permutation.h"

#include "mpi/messages.h"
#include "mpi/random.h"

#include <math.h>
#include <string.h>

enum { MOST_PERMUTED_COLUMNS = 10000 };

/* The table's rows, with columns `from` up to `to` taken from the shuffled ones. */
typedef struct mixer {
    shoal_rows rows, shuffled;
    int64_t from, to;
    char *values;
    int64_t *starts;
    int32_t *indices;
} mixer;

static void append_sparse(const mixer *self, const shoal_rows *rows, int64_t row, int64_t from,
                          int64_t to, int64_t *used) {
    for (int64_t at = rows->starts[row]; at < rows->starts[row + 1]; at++)
        if (from <= rows->indices[at] && rows->indices[at] < to) {
            self->indices[*used] = rows->indices[at];
            shoal_set_value(self->values, rows->type, (*used)++, shoal_value_at(rows, at));
        }
}

static shoal_rows mix_block(void *context, int64_t first, int64_t count) {
    const mixer *self = context;
    const shoal_rows own = shoal_rows_slice(&self->rows, first, count);
    const shoal_rows other = shoal_rows_slice(&self->shuffled, first, count);
    if (own.starts) {
        for (int64_t row = 0, used = 0; row < count; self->starts[++row] = used) {
            append_sparse(self, &own, row, 0, self->from, &used);
            append_sparse(self, &other, row, self->from, self->to, &used);
            append_sparse(self, &own, row, self->to, own.columns, &used);
        }
    } else {
        memcpy(self->values, own.values, (size_t)count * shoal_dense_row_bytes(&own));
        for (int64_t start = 0; start < count * own.columns; start += own.columns)
            for (int64_t at = start + self->from; at < start + self->to; at++)
                shoal_set_value(self->values, own.type, at, shoal_value_at(&other, at));
    }
    return (shoal_rows){count, own.columns, own.type, self->values, self->starts, self->indices};
}

static int64_t largest_block(const shoal_rows *rows, int64_t block) {
    int64_t largest = rows->starts ? 0 : shoal_min(block, rows->count) * rows->columns;
    for (int64_t first = 0; rows->starts && first < rows->count; first += block)
        largest = shoal_max(largest, rows->starts[shoal_min(first + block, rows->count)] -
                                         rows->starts[first]);
    return largest;
}

/* Lists what is shuffled as one, and where each starts among the encoded columns. */
static int64_t list_groups(shoal_arena *arena, const shoal_schema *schema, shoal_importance *groups,
                           int64_t *starts) {
    int64_t count = 0;
    for (int64_t column = 0, at = 0; column < schema->columns; column++) {
        char spare[SHOAL_NUMBER_BYTES];
        const char *name = shoal_column_name(schema->column, column, spare);
        const char *colon = schema->column[column].is_word ? strrchr(name, ':') : NULL;
        const size_t length = colon ? (size_t)(colon - name) : strlen(name);
        const bool continues = colon && count && schema->column[column - 1].is_word &&
                               strlen(groups[count - 1].column) == length &&
                               strncmp(groups[count - 1].column, name, length) == 0;
        if (!continues)
            groups[count++].column = shoal_format(arena, "%.*s", (int)length, name);
        starts[count] = at += shoal_max(1, shoal_expansion(schema, column));
    }
    return count;
}

static const char *score_name(const shoal_table *table) {
    return table->labels ? "accuracy" : "r2";
}

static shoal_status score_of(shoal_world *world, const shoal_model *model, const shoal_table *table,
                             double *score) {
    SHOAL_SCRATCH(scratch, world);
    shoal_prediction prediction = {0};
    shoal_scores scores = {.record.arena = scratch};
    TRY(model->algorithm->predict(scratch, model->learned, table, &prediction));
    shoal_decide(world, model->decision, &table->target.categories, table->rows.local, &prediction);
    TRY(shoal_score_prediction(table, &prediction, 0, &scores));
    *score = shoal_record_last(&scores.record, score_name(table));
    return SHOAL_OK;
}

/* Adds one repeat to the running means and sums of squared deviations (Welford). */
static shoal_status repeat_once(const shoal_model *model, const shoal_table *held,
                                const int64_t *starts, int64_t repeat, int64_t repeats,
                                uint64_t key, shoal_scores *scores) {
    shoal_world *world = scores->record.arena->world;
    SHOAL_SCRATCH(scratch, world);
    mixer mix = {.rows = held->source.whole};
    TRY(shoal_table_shuffle(scratch, held, key, &mix.shuffled));
    const int64_t block = held->rows.block;
    const int64_t room = largest_block(&mix.rows, block) + largest_block(&mix.shuffled, block);
    mix.values = shoal_allocate(scratch, room, shoal_type_bytes(held->type));
    mix.starts = held->is_sparse ? SHOAL_NEW(scratch, int64_t, block + 1) : NULL;
    mix.indices = held->is_sparse ? SHOAL_NEW(scratch, int32_t, room) : NULL;
    TRY(shoal_agree(world));
    shoal_table mixed = *held;
    mixed.source = (shoal_source){.read = mix_block, .context = &mix};
    const int64_t count = scores->importance_count;
    for (int64_t group = 0; group < count; group++) {
        mix.from = starts[group];
        mix.to = starts[group + 1];
        double score = 0;
        TRY(score_of(world, model, &mixed, &score));
        shoal_importance *own = &scores->importance[group];
        const double fall = shoal_record_last(&scores->record, score_name(held)) - score;
        const double surprise = fall - own->mean;
        own->mean += surprise / (double)(repeat + 1);
        own->deviation += surprise * (fall - own->mean);
        shoal_progress(world, "shuffles", repeat * count + group + 1, repeats * count);
    }
    return SHOAL_OK;
}

shoal_status shoal_permute_columns(const shoal_model *model, const shoal_table *table,
                                   int64_t repeats, uint64_t seed, shoal_scores *scores) {
    shoal_arena *arena = scores->record.arena;
    SHOAL_SCRATCH(scratch, arena->world);
    scores->importance = SHOAL_NEW(arena, shoal_importance, model->schema.columns);
    int64_t *starts = SHOAL_NEW(scratch, int64_t, model->schema.columns + 1);
    TRY(shoal_agree(arena->world));
    scores->importance_count = list_groups(arena, &model->schema, scores->importance, starts);
    if (!shoal_has_target(table) || model->algorithm->traits & SHOAL_LEARNS_RATINGS)
        shoal_misuse(arena->world,
                     "--importance needs a model that predicts a target from columns");
    else if (scores->importance_count > MOST_PERMUTED_COLUMNS)
        shoal_fail(arena->world, "--importance takes up to %d columns, and the model has %" PRId64,
                   MOST_PERMUTED_COLUMNS, scores->importance_count);
    else if (!shoal_record_find(&scores->record, score_name(table)))
        shoal_fail(arena->world, "--importance needs a target that varies");
    TRY(shoal_agree(arena->world));
    shoal_table held = *table;
    shoal_rows all;
    TRY(shoal_table_hold(scratch, table, &all));
    held.source = (shoal_source){.whole = all};
    shoal_random random = shoal_random_stream(seed, SHOAL_FOR_PERMUTING, 0);
    for (int64_t repeat = 0; repeat < repeats; repeat++)
        TRY(repeat_once(model, &held, starts, repeat, repeats, shoal_random_64(&random), scores));
    for (int64_t group = 0; group < scores->importance_count; group++)
        scores->importance[group].deviation =
            sqrt(scores->importance[group].deviation / (double)repeats);
    return SHOAL_OK;
}
