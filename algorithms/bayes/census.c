#include "algorithms/bayes/census.h"

#include "algorithms/kernels/bayes/bayes.h"
#include "algorithms/kernels/columns/rows.h"
#include "mpi/block_sum.h"
#include "mpi/exact_sum.h"

#include <math.h>
#include <string.h>

enum { MOMENT_LENGTH = sizeof(shoal_spread) / sizeof(double), ROWS_AT_ONCE = 64 };

/* Counts are too many for a vector in each block, so they are kept in fixed point. The two parts
 * lie apart, since most tables' values have only one of them. */
typedef struct counts {
    int64_t *wholes, *fractions;
    double unit; /* of a fraction, and the largest amount: the sum of either over the rows fits */
} counts;

enum { INFINITE, NEGATIVE, NOT_FLAG, NOT_COUNT, ZEROS, CELLS, FINDINGS };

typedef struct taker {
    shoal_world *world;
    const shoal_table *table;
    const shoal_bayes_model *layout;
    shoal_bayes_kind kind;
    counts counts;
    shoal_exact_sum *class_weights;
    shoal_class_sums sums;
    double *plain_row;
    uint8_t *is_not_flag;
    int64_t findings[FINDINGS];
} taker;

static inline void add_count(counts to, int64_t at, double amount) {
    if (amount >= 1) {
        to.wholes[at] += (int64_t)amount;
        amount -= (double)(int64_t)amount;
    }
    if (amount > 0)
        to.fractions[at] += (int64_t)(amount * to.unit);
}

static void fail_too_large(const taker *self) {
    shoal_fail(self->world, "a count times its row's weight is over %g, which is the limit",
               self->counts.unit);
}

static void count_levels(const taker *self, const shoal_rows *rows, int64_t first) {
    const shoal_bayes_model *layout = self->layout;
    for (int64_t column = 0; column < layout->plain; column++) {
        if (layout->level_ends[column] == shoal_levels_before(layout, column))
            continue;
        for (int64_t row = 0; row < rows->count; row++) {
            const double x = shoal_value_at(rows, row * rows->columns + column);
            const int64_t level = shoal_level_of(layout, column, x);
            const double weight = shoal_weight(self->table, first + row);
            char spare[SHOAL_NUMBER_BYTES];
            if (weight > self->counts.unit)
                fail_too_large(self);
            else if (level >= 0)
                add_count(self->counts, level * layout->classes + self->table->labels[first + row],
                          weight);
            else if (!isnan(x))
                shoal_fail(self->world,
                           "--kind categorical takes whole numbers, and column '%s' has %g",
                           shoal_column_name(self->table->column, column, spare), x);
        }
    }
}

/* Each question is dropped at the first value that answers it. */
static void look_for_flags_and_counts(taker *self, const shoal_rows *rows) {
    for (int64_t column = 0; column < rows->columns; column++) {
        if (self->table->column[column].categories.count)
            continue;
        for (int64_t row = 0;
             row < rows->count && !(self->is_not_flag[column] && self->findings[NOT_COUNT]);
             row++) {
            const double x = shoal_value_at(rows, row * rows->columns + column);
            self->is_not_flag[column] |= x != 0 && x != 1 && !isnan(x);
            self->findings[NOT_COUNT] |= x < 0 || x > floor(x);
            self->findings[ZEROS] += x == 0;
            self->findings[CELLS]++;
        }
    }
}

static void add_plain(taker *self, const shoal_rows *rows, int64_t first) {
    const shoal_table *table = self->table;
    const bool has_negatives = SHOAL_KERNELS(bayes)->add(
        rows, table->labels + first, table->weights ? table->weights + first : NULL, &self->sums);
    if (self->kind == SHOAL_MULTINOMIAL)
        self->findings[NEGATIVE] |= has_negatives;
    if (self->sums.takes_signs) /* which hide an infinity from the sums */
        self->findings[INFINITE] |= !SHOAL_KERNELS(rows)->are_finite(rows);
    count_levels(self, rows, first);
    if (self->kind == SHOAL_NO_KIND)
        look_for_flags_and_counts(self, rows);
}

static void note_odd_value(taker *self, double x) {
    if (isinf(x))
        self->findings[INFINITE] = 1;
    else if (x > 0)
        fail_too_large(self);
    else if (x < 0 && self->kind != SHOAL_BERNOULLI)
        self->findings[NEGATIVE] = 1;
}

/* Where a row's class has the count of column 0, were it past the plain ones. */
static int64_t origin_of(const taker *self, int64_t row) {
    const shoal_bayes_model *layout = self->layout;
    return (layout->levels - layout->plain) * layout->classes + self->table->labels[row];
}

static int64_t first_past_plain(const taker *self, const shoal_rows *rows, int64_t row) {
    int64_t at = rows->starts[row];
    while (at < rows->starts[row + 1] && rows->indices[at] < self->layout->plain)
        at++;
    return at;
}

static void add_with_care(taker *self, shoal_rows rows, int64_t first) {
    for (int64_t row = 0; row < rows.count; row++) {
        const double weight = shoal_weight(self->table, first + row);
        const int64_t origin = origin_of(self, first + row);
        for (int64_t at = first_past_plain(self, &rows, row); at < rows.starts[row + 1]; at++) {
            const double x = shoal_value_at(&rows, at);
            const double amount = self->kind == SHOAL_BERNOULLI ? weight : weight * x;
            self->findings[NOT_FLAG] |= x > 0 && x != 1;
            if (x > 0 && x <= DBL_MAX && amount <= self->counts.unit)
                add_count(self->counts, origin + rows.indices[at] * self->layout->classes, amount);
            else
                note_odd_value(self, x);
        }
    }
}

/* For values that need only one part of a count, and no check. */
static void add_quickly(const taker *self, shoal_rows rows, int64_t first, int64_t *part,
                        double scale) {
    const int64_t classes = self->layout->classes;
    for (int64_t row = 0; row < rows.count; row++) {
        const int64_t origin = origin_of(self, first + row);
        for (int64_t at = first_past_plain(self, &rows, row), end = rows.starts[row + 1]; at < end;
             at++)
            part[origin + rows.indices[at] * classes] +=
                (int64_t)(shoal_value_at(&rows, at) * scale);
    }
}

static void add_stored(taker *self, const shoal_rows *block, int64_t first) {
    for (int64_t row = 0; row < block->count; row += ROWS_AT_ONCE) {
        const shoal_rows rows =
            shoal_rows_slice(block, row, shoal_min(ROWS_AT_ONCE, block->count - row));
        const shoal_stored_survey found = SHOAL_KERNELS(bayes)->survey(&rows);
        const bool may_be_flags =
            self->kind == SHOAL_BERNOULLI || (found.are_fractions && found.are_small_counts);
        if (self->table->weights || (may_be_flags && !found.are_ones) ||
            !(found.are_small_counts || found.are_fractions)) {
            add_with_care(self, rows, first + row);
            continue;
        }
        self->findings[NOT_FLAG] |= !found.are_ones;
        if (found.are_small_counts)
            add_quickly(self, rows, first + row, self->counts.wholes, 1);
        else
            add_quickly(self, rows, first + row, self->counts.fractions, self->counts.unit);
    }
}

static void merge(double *earlier, const double *later, int64_t length) {
    for (int64_t at = 0; at < length / MOMENT_LENGTH; at++)
        shoal_merge_spreads((shoal_spread *)earlier + at, (const shoal_spread *)later + at);
}

static void end_block(const taker *self, shoal_spread *moments) {
    const shoal_class_sums *sums = &self->sums;
    for (int64_t label = 0; label < self->layout->classes; label++)
        for (int64_t column = 0; column < self->layout->plain; column++, moments++) {
            const int64_t at = label * sums->stride + column;
            if (sums->weight[at] != 0)
                *moments = shoal_spread_about(sums->pivot[at], sums->weight[at], sums->sum[at],
                                              sums->squares[at]);
        }
    memset(sums->weight, 0, (size_t)(4 * self->layout->classes * sums->stride) * sizeof(double));
}

static void add_block(taker *self, const shoal_rows *rows, int64_t first) {
    const int64_t plain = self->layout->plain;
    if (!rows->starts)
        add_plain(self, rows, first);
    for (int64_t row = 0; rows->starts && plain && row < rows->count; row++) {
        const shoal_rows one = shoal_rows_slice(rows, row, 1);
        shoal_copy_plain_columns(&one, plain, self->plain_row, plain);
        add_plain(self, &(shoal_rows){1, plain, SHOAL_FLOAT64, .values = self->plain_row},
                  first + row);
    }
    if (rows->starts)
        add_stored(self, rows, first);
    for (int64_t row = first; row < first + rows->count; row++)
        shoal_exact_add(&self->class_weights[self->table->labels[row]],
                        shoal_weight(self->table, row));
}

static void add_up_ranks(taker *self, int64_t count_count, shoal_census *census) {
    const shoal_bayes_model *layout = self->layout;
    shoal_exact_totals(self->world, self->class_weights, layout->classes, census->class_weights);
    const counts all = self->counts;
    SHOAL_ALLREDUCE(self->world, all.wholes, count_count, SHOAL_ADD);
    SHOAL_ALLREDUCE(self->world, all.fractions, count_count, SHOAL_ADD);
    for (int64_t at = 0; at < count_count; at++)
        census->counts[at] = (double)all.wholes[at] + (double)all.fractions[at] / all.unit;
    SHOAL_ALLREDUCE(self->world, self->is_not_flag, layout->plain, SHOAL_OR);
    for (int64_t column = 0; column < layout->plain; column++)
        census->is_flag[column] = !self->is_not_flag[column];
    int64_t *found = self->findings;
    SHOAL_ALLREDUCE(self->world, found, FINDINGS, SHOAL_ADD);
    census->may_have_infinities = found[INFINITE];
    for (int64_t at = 0; at < layout->classes * layout->plain; at++)
        census->may_have_infinities |= !isfinite(census->moments[at].mean);
    census->has_negatives = found[NEGATIVE];
    census->has_only_flags = !found[NOT_FLAG];
    census->looks_like_counts = !found[NOT_COUNT] && 2 * found[ZEROS] > found[CELLS];
}

shoal_status shoal_take_census(shoal_arena *arena, const shoal_table *table,
                               const shoal_bayes_model *layout, shoal_bayes_kind kind,
                               shoal_census *census) {
    shoal_world *world = arena->world;
    SHOAL_SCRATCH(scratch, world);
    const int64_t classes = layout->classes;
    const int64_t count_count = (layout->levels + layout->columns - layout->plain) * classes;
    const int64_t stride = shoal_round_up(layout->plain, SHOAL_BAYES_PADDING);
    taker self = {.world = world,
                  .table = table,
                  .layout = layout,
                  .kind = kind,
                  .counts = {SHOAL_NEW(scratch, int64_t, count_count),
                             SHOAL_NEW(scratch, int64_t, count_count),
                             ldexp(1, shoal_term_bits(&table->rows))},
                  .class_weights = SHOAL_NEW(scratch, shoal_exact_sum, classes),
                  .plain_row = SHOAL_NEW(scratch, double, layout->plain),
                  .is_not_flag = SHOAL_NEW(scratch, uint8_t, layout->plain)};
    const int64_t cells = classes * stride;
    double *work = SHOAL_NEW(scratch, double, 4 * cells);
    const int64_t length = classes * layout->plain * MOMENT_LENGTH;
    shoal_block_sum *sum = shoal_block_sum_new(scratch, &table->rows, length, merge);
    *census = (shoal_census){.class_weights = SHOAL_NEW(arena, double, classes),
                             .moments = SHOAL_NEW(arena, shoal_spread, classes * layout->plain),
                             .counts = SHOAL_NEW(arena, double, count_count),
                             .is_flag = SHOAL_NEW(arena, bool, layout->plain)};
    TRY(shoal_agree(world));
    self.sums = (shoal_class_sums){
        stride, work, work + cells, work + 2 * cells, work + 3 * cells, kind == SHOAL_BERNOULLI};
    for (int64_t first = 0; first < table->rows.local; first += table->rows.block) {
        const shoal_rows rows = shoal_table_block(table, first);
        add_block(&self, &rows, first);
        end_block(&self, (shoal_spread *)shoal_block_sum_next(sum));
    }
    memcpy(census->moments, shoal_block_sum_total(sum), (size_t)length * sizeof(double));
    add_up_ranks(&self, count_count, census);
    return shoal_agree(world);
}
