#include "algorithms/columns/encode.h"

#include "algorithms/algorithm.h"
#include "algorithms/columns/categorise.h"
#include "algorithms/columns/names.h"
#include "algorithms/columns/view.h"
#include "mpi/messages.h"

#include <math.h>

/* Categories that spread over this many columns, and this many for each raw one, are held sparse.
 */
enum { LEAST_SPARSE_WIDTH = 1024, LEAST_SPARSE_GROWTH = 16 };

typedef struct encoder {
    shoal_world *world;
    const shoal_schema *schema;
    shoal_table raw;
    shoal_step *steps;
} encoder;

static void plan_step(shoal_arena *arena, const encoder *self, int64_t column, shoal_step *how) {
    static const int32_t no_categories[1] = {-1};
    const shoal_labels *known = &self->schema->column[column].categories;
    const shoal_labels *given = &self->raw.column[how->from].categories;
    char spare[SHOAL_NUMBER_BYTES];
    if (!known->count && given->count)
        shoal_fail(self->world, "column '%s' had numbers in training, but here has text: '%.60s'",
                   shoal_column_name(self->raw.column, how->from, spare),
                   given->text[given->count - 1]);
    if (!known->count)
        return;
    if (!given->text)
        shoal_fail(self->world, "column '%s' had categories in training, but here has numbers",
                   shoal_column_name(self->raw.column, how->from, spare));
    how->expansion = shoal_expansion(self->schema, column);
    how->renumbered = given->count ? shoal_match_categories(arena, given, known) : no_categories;
}

static const char *first_unknown(const encoder *self, int64_t column) {
    const shoal_step *how = &self->steps[column];
    if (!how->renumbered)
        return NULL;
    const shoal_labels *given = &self->raw.column[how->from].categories;
    for (int64_t category = 0; category < given->count; category++)
        if (how->renumbered[category] < 0)
            return given->text[category];
    return NULL;
}

static shoal_status warn_of_unknown_categories(const encoder *self) {
    SHOAL_SCRATCH(scratch, self->world);
    const int64_t columns = self->schema->columns;
    const char **example = SHOAL_NEW(scratch, const char *, columns);
    int64_t *cells = SHOAL_NEW(scratch, int64_t, columns);
    TRY(shoal_agree(self->world));
    bool has_unknown = false;
    for (int64_t column = 0; column < columns; column++)
        has_unknown |= (example[column] = first_unknown(self, column)) != NULL;
    if (!has_unknown)
        return SHOAL_OK;
    for (int64_t first = 0; first < self->raw.rows.local; first += self->raw.rows.block) {
        const shoal_rows rows = shoal_table_block(&self->raw, first);
        for (int64_t column = 0; column < columns; column++)
            for (int64_t row = 0; example[column] && row < rows.count; row++) {
                const shoal_step *how = &self->steps[column];
                const double x = shoal_cell_at(&rows, row, how->from);
                cells[column] += !isnan(x) && how->renumbered[(int64_t)x] < 0;
            }
    }
    SHOAL_ALLREDUCE(self->world, cells, columns, SHOAL_ADD);
    for (int64_t column = 0; column < columns; column++) {
        char spare[SHOAL_NUMBER_BYTES];
        if (cells[column])
            shoal_warn(self->world,
                       "column '%s' has %" PRId64 " %s unseen in training, such as '%.60s'; "
                       "treated as %s",
                       shoal_column_name(self->schema->column, column, spare), cells[column],
                       cells[column] == 1 ? "value" : "values", example[column],
                       self->schema->traits & SHOAL_LEARNS_RATINGS ? "new" : "missing");
    }
    return shoal_agree(self->world);
}

shoal_status shoal_encode(shoal_arena *arena, const shoal_schema *schema, const shoal_table *raw,
                          shoal_table *encoded) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    const shoal_table known = shoal_raw_shape(schema);
    const shoal_table shape = shoal_encoded_shape(arena, schema);
    const encoder self = {world, schema, *raw, SHOAL_NEW(arena, shoal_step, schema->columns)};
    const int64_t *positions = shoal_locate_columns(scratch, &known, raw, "the data");
    TRY(shoal_agree(world));
    for (int64_t column = 0; column < schema->columns; column++) {
        self.steps[column].from = positions[column];
        if (positions[column] >= 0)
            plan_step(arena, &self, column, &self.steps[column]);
    }
    TRY(warn_of_unknown_categories(&self));
    const bool keeps_gaps = schema->traits & (SHOAL_TAKES_GAPS | SHOAL_LEARNS_RATINGS);
    const shoal_view_plan plan = {
        .count = schema->columns,
        .steps = self.steps,
        .column = shape.column,
        .is_sparse =
            shape.columns >= shoal_max(LEAST_SPARSE_WIDTH, LEAST_SPARSE_GROWTH * schema->columns),
        .fill = keeps_gaps ? NULL : schema->fill,
        .takes_logs = schema->scale == SHOAL_LOG1P,
        .centre = schema->centre,
        .spread = schema->spread};
    return shoal_view(arena, &self.raw, &plan, encoded);
}
