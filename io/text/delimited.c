#include "io/text/delimited.h"

#include "algorithms/columns/names.h"
#include "io/reading/ratings_matrix.h"
#include "io/text/plan/percentages.h"
#include "io/text/plan/planner.h"
#include "io/text/plan/summary.h"
#include "io/text/plan/warnings.h"
#include "io/text/values/beside.h"
#include "io/text/values/read_cells.h"
#include "io/text/values/store.h"
#include "io/text/values/variety.h"
#include "mpi/unicode.h"

#include <string.h>

/* Notes this rank's first cell that only the whole file shows to be a fault. The lowest rank's is
 * the file's first. */
static void fail_on_doubtful_cells(const shoal_reading *self, const shoal_batches *batches) {
    static const char stray[] = "is not a number, as the rest of the column is; correct it, or see "
                                "--missing, --categorical and --drop";
    static const char unclear[] = "could have the day or the month first; give --dates day-first "
                                  "or --dates month-first";
    shoal_sighting first = {.line = INT64_MAX};
    const char *name = NULL;
    const char *fault = NULL;
    for (int64_t i = 0; i < self->plan.field_count; i++) {
        const shoal_findings *found = &batches->findings[i];
        const bool has_strays = self->plan.fields[i].is_inferred &&
                                shoal_has_stray_words(batches->tallies[i], self->range.rows.global);
        const shoal_sighting seen = has_strays ? found->word : found->unclear_date;
        if (seen.text && seen.line < first.line) {
            first = seen;
            name = self->plan.fields[i].name;
            fault = has_strays ? stray : unclear;
        }
    }
    if (fault)
        shoal_fail_at_cell(self->file, first, name, fault);
}

/* An arena inside another, which can be released as one thing. NULL with a noted failure. */
static shoal_arena *new_inner_arena(shoal_arena *arena) {
    shoal_arena *inner = SHOAL_NEW_HANDLE(arena, shoal_arena, shoal_arena_clear);
    if (inner)
        inner->world = arena->world;
    return inner;
}

/* Streaming costs a second parse, which a small table is spared. Words have no size beforehand. */
static bool must_stream(const shoal_reading *self, const shoal_input_request *request) {
    const int64_t bytes = self->range.rows.local * self->plan.columns * (int64_t)sizeof(double);
    bool may_be_large = bytes >= request->most_held_bytes;
    for (int64_t i = 0; i < self->plan.field_count; i++)
        may_be_large |= self->plan.fields[i].kind == SHOAL_TEXT_FIELD;
    return request->is_streamed && shoal_total(self->file->world, may_be_large) > 0;
}

static shoal_status unite_tallies(shoal_world *world, shoal_tally *tallies, int64_t count) {
    SHOAL_SCRATCH(scratch, world);
    uint64_t *symbols = SHOAL_NEW(scratch, uint64_t, count);
    TRY(shoal_agree(world));
    for (int64_t i = 0; i < count; i++) {
        symbols[i] = tallies[i].symbols;
        tallies[i].symbols = 0;
    }
    shoal_allreduce(world, tallies, count * (int64_t)(sizeof *tallies / sizeof(int64_t)),
                    SHOAL_INT64, SHOAL_ADD);
    SHOAL_ALLREDUCE(world, symbols, count, SHOAL_OR);
    for (int64_t i = 0; i < count; i++)
        tallies[i].symbols = symbols[i];
    return SHOAL_OK;
}

/* Leaves `is_done` false, with a better plan, if the plan proves wrong. */
static shoal_status read_rows(shoal_arena *arena, shoal_reading *self,
                              const shoal_input_request *request, shoal_table *table,
                              bool *is_done) {
    static const char *const date_orders[] = {
        [SHOAL_DAY_FIRST] = "day-first", [SHOAL_MONTH_FIRST] = "month-first"};
    shoal_world *world = arena->world;
    shoal_arena *work = new_inner_arena(arena);
    TRY(shoal_agree(world));
    shoal_batches *batches =
        shoal_new_batches(work, self->file, self->dialect, &self->range, &self->plan);
    TRY(shoal_agree(world));
    const bool is_streamed = must_stream(self, request);
    shoal_store *store = shoal_new_store(arena, batches, is_streamed);
    shoal_beside beside = shoal_new_beside(arena, &self->plan, self->range.rows.local);
    shoal_variety *varieties = shoal_new_varieties(work, batches);
    TRY(shoal_agree(world));
    while (beside.filled < self->range.rows.local && !shoal_has_failed(world)) {
        shoal_aim_store(store, beside.filled);
        while (shoal_next_batch(batches)) {
            shoal_store_batch(store);
            shoal_put_beside(&beside, batches);
            shoal_add_to_varieties(varieties, batches);
        }
    }
    TRY(shoal_agree(world));

    TRY(unite_tallies(world, batches->tallies, self->plan.field_count));
    *is_done = !shoal_revise_plan(&self->plan, batches->tallies, self->range.rows.global);
    *is_done &= !shoal_revise_sentences(varieties, batches, &self->plan);
    if (!*is_done)
        return SHOAL_OK;
    fail_on_doubtful_cells(self, batches);
    TRY(shoal_agree(world));
    bool has_padded_classes;
    TRY(shoal_has_padded_classes(&beside, request, &has_padded_classes));
    if (has_padded_classes) {
        shoal_fix_kind(&self->plan.fields[self->plan.target], SHOAL_CATEGORY_FIELD);
        *is_done = false;
        return SHOAL_OK;
    }
    TRY(shoal_finish_store(store, request->trained_on, table));
    TRY(shoal_finish_beside(&beside, batches->findings, table));
    table->is_unnamed = !self->layout.names;
    table->conventions.width =
        table->is_unnamed && !request->is_ratings ? self->plan.field_count : 0;
    table->conventions.dates = date_orders[self->plan.spelling.dates];
    shoal_tell_how_it_was_read(self, batches->tallies, table);
    table->conventions.percentages = shoal_list_percentages(arena, self, batches->tallies, request);
    shoal_warn_of_columns(self, table);
    if (!is_streamed)
        shoal_release(arena, work);
    return shoal_agree(world);
}

/* Whether the row is only the name of the last column of text. */
static bool names_only_text(shoal_world *world, const shoal_sample_row *row,
                            const shoal_input_request *request) {
    SHOAL_SCRATCH(scratch, world);
    const shoal_table *known = request->trained_on;
    if (row->count != 1)
        return false;
    const char *name =
        shoal_composed(scratch, shoal_format(scratch, "%.*s", (int)shoal_cell_length(row->cells[0]),
                                             row->cells[0].start));
    if (!shoal_has_words(known))
        return !strcmp(name, shoal_composed(scratch, request->text.items[request->text.count - 1]));
    const char *word = known->column[known->columns - 1].name;
    return strncmp(word, name, strlen(name)) == 0 && word[strlen(name)] == ':';
}

/* In a file that is only a column of text, commas are part of the text. */
static shoal_sample sample_for(shoal_arena *arena, const shoal_text_file *file,
                               const shoal_input_request *request) {
    const shoal_sample sample = shoal_take_sample(arena, file, request->separator);
    const bool has_text = request->text.count || shoal_has_words(request->trained_on);
    if (!has_text || request->separator || shoal_has_failed(arena->world))
        return sample;
    const bool is_one_text =
        sample.usual_cells == 1 || names_only_text(arena->world, sample.rows, request);
    return is_one_text ? shoal_take_sample(arena, file, "tab") : sample;
}

static shoal_status read_table(shoal_arena *arena, const char *path,
                               const shoal_input_request *request, shoal_table *table) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    shoal_reading *self = SHOAL_NEW(arena, shoal_reading, 1);
    TRY(shoal_agree(world));
    TRY(shoal_open_text(arena, path, request->encoding, &self->file));
    const shoal_sample sample = sample_for(scratch, self->file, request);
    TRY(shoal_agree(world));
    self->dialect = sample.dialect;
    self->dialect.keeps_empty_rows = request->matrix; /* such a user still has a position */
    self->layout = shoal_find_layout(arena, self->file, &sample, request);
    TRY(shoal_agree(world));
    self->plan = shoal_plan_fields(arena, path, &self->layout, request);
    TRY(shoal_agree(world));
    TRY(shoal_find_own_range(self->file, &self->dialect, self->layout.start, &self->range));
    for (bool is_done = false; !is_done;) {
        shoal_arena *attempt = new_inner_arena(arena);
        TRY(shoal_agree(world));
        TRY(read_rows(attempt, self, request, table, &is_done));
        if (!is_done)
            shoal_release(arena, attempt);
    }
    if (!table->source.read)
        shoal_release(arena, self->file);
    return SHOAL_OK;
}

shoal_status shoal_read_delimited(shoal_arena *arena, const char *path,
                                  const shoal_input_request *request, shoal_table *table) {
    if (!request->matrix)
        return read_table(arena, path, request, table);
    if (!request->is_ratings)
        shoal_misuse(arena->world, "--matrix is for ratings");
    if (request->keep.count)
        shoal_misuse(arena->world, "a --matrix has no columns to --keep");
    TRY(shoal_agree(arena->world));
    SHOAL_SCRATCH(scratch, arena->world);
    shoal_table matrix;
    TRY(read_table(scratch, path, request, &matrix));
    TRY(shoal_ratings_of_matrix(arena, path, &matrix, table));
    table->numbers = request->ignores_target ? NULL : table->numbers;
    return SHOAL_OK;
}
