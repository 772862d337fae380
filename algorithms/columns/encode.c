#include "algorithms/columns/encode.h"

#include "algorithms/algorithm.h"
#include "algorithms/columns/names.h"
#include "algorithms/columns/profile.h"
#include "algorithms/kernels/rows.h"
#include "mpi/messages.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* How one of the schema's columns is made from the raw table. */
typedef struct step {
    int64_t from, to;
    int64_t expansion;
    const int32_t *renumbered; /* the raw table's categories among the schema's; NULL for numbers */
} step;

typedef struct encoder {
    shoal_world *world;
    const shoal_schema *schema;
    shoal_table raw;
    step *steps;
    bool changes_only_gaps;
    shoal_rows out;
    double *raw_row;
    void *values;
} encoder;

static bool keeps_gaps(const shoal_schema *schema) {
    return schema->traits & (SHOAL_TAKES_GAPS | SHOAL_LEARNS_RATINGS);
}

static double encoded_number(const shoal_schema *schema, int64_t column, double x) {
    if (isnan(x) && !keeps_gaps(schema))
        x = schema->fill[column];
    if (schema->scale == SHOAL_LOG1P)
        return copysign(log1p(fabs(x)), x);
    if (schema->scale == SHOAL_STANDARD)
        return (x - schema->centre[column]) / schema->spread[column];
    return x;
}

static void put(const encoder *self, int64_t at, double value) {
    shoal_set_value(self->values, self->out.type, at, value);
}

/* Reads `rows` from value `from`, and writes the output from value `to`. */
static void encode_row(const encoder *self, const shoal_rows *rows, int64_t from, int64_t to,
                       int64_t local_row) {
    for (int64_t column = 0; column < self->schema->columns; column++) {
        const step *how = &self->steps[column];
        const double x = shoal_value_at(rows, from + how->from);
        if (isinf(x)) {
            shoal_fail_infinite(self->world, &self->raw, local_row, how->from);
        } else if (!how->renumbered) {
            const double number = encoded_number(self->schema, column, x);
            char spare[SHOAL_NUMBER_BYTES];
            if (self->out.type == SHOAL_FLOAT32 ? fabs(number) > (double)FLT_MAX : isinf(number))
                shoal_fail(self->world, "column '%s' has %g, which is too large once scaled",
                           shoal_column_name(self->raw.column, how->from, spare), x);
            else
                put(self, to + how->to, number);
        } else {
            const int32_t category = isnan(x) ? -1 : how->renumbered[(int64_t)x];
            if (!how->expansion)
                put(self, to + how->to, category < 0 ? (double)NAN : category);
            else if (category >= 0)
                put(self, to + how->to + category, 1);
        }
    }
}

static shoal_rows read_block(void *context, int64_t first, int64_t count) {
    encoder *self = context;
    const shoal_rows rows = shoal_table_block(&self->raw, first);
    if (self->changes_only_gaps && !rows.starts && SHOAL_KERNELS(rows)->are_finite(&rows))
        return rows;
    const int64_t width = self->out.columns;
    memset(self->values, 0, (size_t)(count * width) * shoal_type_bytes(self->out.type));
    const shoal_rows widened = {.type = SHOAL_FLOAT64, .values = self->raw_row};
    for (int64_t row = 0; row < count; row++) {
        if (rows.starts) {
            const shoal_rows one = shoal_rows_slice(&rows, row, 1);
            SHOAL_KERNELS(rows)->widen(&one, NULL, self->raw_row, rows.columns);
            encode_row(self, &widened, 0, row * width, first + row);
        } else {
            encode_row(self, &rows, row * rows.columns, row * width, first + row);
        }
    }
    self->out.count = count;
    return self->out;
}

/* By name where the file has all the names; otherwise by position, if either side has none. */
static void locate_columns(shoal_world *world, const shoal_schema *schema, const shoal_table *raw,
                           step *steps) {
    SHOAL_SCRATCH(scratch, world);
    for (int64_t column = 0; column < schema->columns; column++)
        steps[column].from = column;
    const bool has_same_width = raw->columns == schema->columns;
    const bool can_name = raw->columns > 0 && raw->column[0].name && schema->column[0].name;
    if (raw->column == schema->column || (has_same_width && !can_name))
        return;
    const int64_t *positions =
        shoal_match_columns(scratch, schema->column, schema->columns, raw->column, raw->columns);
    int64_t found = 0;
    while (can_name && positions && found < schema->columns && positions[found] >= 0)
        found++;
    if (found == schema->columns) {
        for (int64_t column = 0; column < schema->columns; column++)
            steps[column].from = positions[column];
    } else if (can_name && !raw->is_unnamed && !schema->is_unnamed) {
        shoal_fail_no_column(world, "the data", raw->column, raw->columns,
                             schema->column[found].name);
    } else if (!has_same_width) {
        shoal_fail(world, "the data has %" PRId64 " columns, but the model takes %" PRId64,
                   raw->columns, schema->columns);
    }
}

/* Whether the step leaves every value but a gap as it is. */
static bool plan_step(shoal_arena *arena, const encoder *self, int64_t column, step *how) {
    const shoal_labels *known = &self->schema->column[column].categories;
    const shoal_labels *given = &self->raw.column[how->from].categories;
    char spare[SHOAL_NUMBER_BYTES];
    const char *name = shoal_column_name(self->raw.column, how->from, spare);
    if (!known->count && given->count)
        shoal_fail(self->world, "column '%s' had numbers in training, but here has text: '%.60s'",
                   name, given->text[given->count - 1]);
    if (!known->count)
        return how->from == column && self->schema->scale == SHOAL_UNSCALED;
    if (!given->text)
        shoal_fail(self->world, "column '%s' had categories in training, but here has numbers",
                   name);
    how->expansion = shoal_expansion(self->schema, column);
    how->renumbered = shoal_match_labels(arena, given, known);
    bool is_same = how->renumbered && how->from == column && !how->expansion;
    for (int64_t category = 0; is_same && category < given->count; category++)
        is_same = how->renumbered[category] == category;
    return is_same;
}

static const char *first_unknown(const encoder *self, int64_t column) {
    const step *how = &self->steps[column];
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
                const step *how = &self->steps[column];
                const double x = shoal_value_at(&rows, row * rows.columns + how->from);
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

/* True only where it is known without reading the rows again. */
static bool needs_no_filling(const shoal_schema *schema, const shoal_table *raw) {
    for (int64_t column = 0; raw->profile && column < raw->columns; column++)
        if (raw->profile[column].gaps && !keeps_gaps(schema))
            return false;
    return raw->profile || schema->traits & SHOAL_LEARNS_RATINGS;
}

shoal_status shoal_encode(shoal_arena *arena, const shoal_schema *schema, const shoal_table *raw,
                          shoal_table *encoded) {
    shoal_world *world = arena->world;
    const shoal_table shape = shoal_encoded_shape(arena, schema);
    encoder *self = SHOAL_NEW(arena, encoder, 1);
    step *steps = SHOAL_NEW(arena, step, schema->columns);
    if (steps)
        locate_columns(world, schema, raw, steps);
    TRY(shoal_agree(world));
    *self = (encoder){.world = world,
                      .schema = schema,
                      .raw = *raw,
                      .steps = steps,
                      .changes_only_gaps = raw->columns == schema->columns,
                      .out = {.columns = shape.columns, .type = raw->type}};
    for (int64_t column = 0, to = 0; column < schema->columns; column++) {
        self->changes_only_gaps &= plan_step(arena, self, column, &steps[column]);
        steps[column].to = to;
        to += shoal_max(1, steps[column].expansion);
        if (schema->column[column].categories.count > SHOAL_FLOAT32_COUNTS_TO &&
            raw->type == SHOAL_FLOAT32) {
            self->out.type = SHOAL_FLOAT64;
            self->changes_only_gaps = false;
        }
    }
    TRY(warn_of_unknown_categories(self));

    *encoded = self->raw;
    encoded->columns = shape.columns;
    encoded->column = shape.column;
    if (self->changes_only_gaps && needs_no_filling(schema, &self->raw))
        return SHOAL_OK;
    const int64_t rows = shoal_min(self->raw.rows.block, self->raw.rows.local);
    self->raw_row = SHOAL_NEW(arena, double, self->raw.columns);
    self->values = shoal_allocate(arena, rows * shape.columns, shoal_type_bytes(self->out.type));
    self->out.values = self->values;
    encoded->profile = NULL;
    encoded->type = self->out.type;
    encoded->is_sparse = false;
    encoded->source = (shoal_source){.read = read_block, .context = self};
    return shoal_agree(world);
}
