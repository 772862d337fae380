#include "io/text/delimited.h"

#include "io/ratings_matrix.h"
#include "io/text/store.h"
#include "io/text/summary.h"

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

/* Leaves `is_done` false, with a better plan, if the plan proves wrong. */
static shoal_status read_rows(shoal_arena *arena, shoal_reading *self, shoal_table *table,
                              bool *is_done) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    shoal_store store = shoal_new_store(arena, &self->plan, self->range.rows);
    shoal_batches *batches =
        shoal_new_batches(scratch, self->file, self->dialect, &self->range, &self->plan);
    TRY(shoal_agree(world));
    while (shoal_next_batch(batches))
        shoal_store_batch(&store, batches);
    TRY(shoal_agree(world));

    shoal_allreduce(world, batches->tallies, self->plan.field_count * SHOAL_MEANINGS, SHOAL_INT64,
                    SHOAL_ADD);
    *is_done = !shoal_revise_plan(&self->plan, batches->tallies, self->range.rows.global);
    if (!*is_done) {
        shoal_discard_store(&store);
        return SHOAL_OK;
    }
    fail_on_doubtful_cells(self, batches);
    TRY(shoal_agree(world));
    TRY(shoal_finish_store(&store, batches->findings, table));
    table->is_unnamed = !self->layout.names;
    shoal_tell_how_it_was_read(self, batches->tallies, table);
    return shoal_agree(world);
}

static shoal_status read_table(shoal_arena *arena, const char *path,
                               const shoal_input_request *request, shoal_table *table) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    shoal_reading self = {0};
    TRY(shoal_open_text(scratch, path, request->encoding, &self.file));
    const shoal_sample sample = shoal_take_sample(scratch, self.file, request->separator);
    TRY(shoal_agree(world));
    self.dialect = sample.dialect;
    self.dialect.keeps_empty_rows = request->matrix; /* such a user still has a position */
    self.layout = shoal_find_layout(arena, self.file, &sample, request);
    TRY(shoal_agree(world));
    self.plan = shoal_plan_fields(arena, path, &self.layout, request);
    TRY(shoal_agree(world));
    TRY(shoal_find_own_range(self.file, &self.dialect, self.layout.start, &self.range));
    for (bool is_done = false; !is_done;)
        TRY(read_rows(arena, &self, table, &is_done));
    return SHOAL_OK;
}

shoal_status shoal_read_delimited(shoal_arena *arena, const char *path,
                                  const shoal_input_request *request, shoal_table *table) {
    if (!request->matrix)
        return read_table(arena, path, request, table);
    if (!request->is_ratings)
        shoal_misuse(arena->world, "--matrix is for ratings");
    TRY(shoal_agree(arena->world));
    SHOAL_SCRATCH(scratch, arena->world);
    shoal_table matrix;
    TRY(read_table(scratch, path, request, &matrix));
    TRY(shoal_ratings_of_matrix(arena, path, &matrix, table));
    table->numbers = request->ignores_target ? NULL : table->numbers;
    return SHOAL_OK;
}
