/* A mean of few rows mostly repeats their own targets, so rare categories stay pooled. The others
 * are grouped only if their means spread well beyond chance, by the F ratio of an analysis of
 * variance. Sums are integers, which are the same on any number of ranks. */
#include "algorithms/trees/binning/category_groups.h"

#include "algorithms/trees/binning/edges.h"
#include "mpi/exact_sum.h"
#include "mpi/messages.h"

#include <math.h>
#include <string.h>

enum { LEAST_ROWS = 8, MOST_SUMS = 1 << 24 };
static const double UNIT = 0x1p30;

/* A target is a 1 for its class and a 0 for each other, or a number scaled to [0, 1]. */
typedef struct targets {
    const shoal_table *table;
    int64_t outputs;
    double least, range, variance;
    double *means;
} targets;

static bool counts(const shoal_table *table, int64_t row) {
    return shoal_weight(table, row) > 0;
}

static double amount_of(const targets *all, int64_t row) {
    return all->table->numbers ? (all->table->numbers[row] / 2 - all->least) / all->range : 1;
}

/* `sums` has the number of rows, and then each output's sum. */
static void add_row(const targets *all, int64_t row, int64_t *sums) {
    sums[0]++;
    sums[1 + (all->table->labels ? all->table->labels[row] : 0)] +=
        (int64_t)(amount_of(all, row) * UNIT);
}

static double mean_of(const int64_t *sums, int64_t output) {
    return (double)sums[1 + output] / UNIT / (double)sums[0];
}

static shoal_status measure_targets(shoal_arena *arena, const shoal_table *table, targets *all) {
    const int64_t classes = table->target.categories.count, outputs = shoal_max(classes, 1);
    double bounds[2] = {HUGE_VAL, HUGE_VAL}; /* of halves, whose range is finite */
    for (int64_t row = 0; table->numbers && row < table->rows.local; row++)
        if (counts(table, row)) {
            bounds[0] = fmin(bounds[0], table->numbers[row] / 2);
            bounds[1] = fmin(bounds[1], -table->numbers[row] / 2);
        }
    SHOAL_ALLREDUCE(arena->world, bounds, 2, SHOAL_LEAST);
    *all = (targets){table, outputs, bounds[0], fmax(-bounds[1] - bounds[0], DBL_MIN),
                     .means = SHOAL_NEW(arena, double, outputs)};
    int64_t *sums = SHOAL_NEW(arena, int64_t, 1 + outputs);
    TRY(shoal_agree(arena->world));
    shoal_exact_sum squares = {0};
    for (int64_t row = 0; row < table->rows.local; row++)
        if (counts(table, row)) {
            add_row(all, row, sums);
            shoal_exact_add(&squares, amount_of(all, row) * amount_of(all, row));
        }
    SHOAL_ALLREDUCE(arena->world, sums, 1 + outputs, SHOAL_ADD);
    all->variance = shoal_exact_total(arena->world, &squares) / (double)sums[0];
    for (int64_t output = 0; output < outputs; output++) {
        all->means[output] = mean_of(sums, output);
        all->variance -= all->means[output] * all->means[output];
    }
    return SHOAL_OK;
}

static void sum_categories(const targets *all, int64_t column, int64_t *sums) {
    const shoal_table *table = all->table;
    for (int64_t first = 0; first < table->rows.local; first += table->rows.block) {
        const shoal_rows block = shoal_table_block(table, first);
        for (int64_t row = 0; row < block.count; row++) {
            const double category = shoal_cell_at(&block, row, column);
            if (!isnan(category) && counts(table, first + row))
                add_row(all, first + row, sums + (int64_t)category * (1 + all->outputs));
        }
    }
}

static bool do_pooled_differ(const targets *all, const shoal_binning *binning, int64_t column,
                             const int64_t *sums) {
    const shoal_column *columns = all->table->column;
    double between = 0, pooled = 0;
    for (int64_t i = 0; i < columns[column].categories.count; i++, sums += 1 + all->outputs) {
        if (sums[0] < LEAST_ROWS ||
            shoal_bin_of(binning, columns, column, (double)i) != shoal_last_bin(binning, column))
            continue;
        pooled++;
        for (int64_t output = 0; output < all->outputs; output++)
            between += (double)sums[0] * pow(mean_of(sums, output) - all->means[output], 2);
    }
    const double freedom = pooled * (double)shoal_max(all->outputs - 1, 1);
    return pooled > 1 && between > pooled * all->variance * (1.25 + 4 * sqrt(2 / freedom));
}

/* Orders by the mean; or, with more than two classes, by the one most in excess and its share. */
static double key_of(const targets *all, const int64_t *sums) {
    int64_t chosen = 0;
    for (int64_t output = 1; all->outputs > 2 && output < all->outputs; output++)
        if (mean_of(sums, output) - all->means[output] > mean_of(sums, chosen) - all->means[chosen])
            chosen = output;
    return 2 * (double)chosen + mean_of(sums, chosen);
}

/* Writes each category's bin. `tallies` has room for one each, and `spare` for two. */
static void form_groups(const targets *all, int64_t categories, const int64_t *sums,
                        shoal_tally *tallies, shoal_pair *spare, double *bins) {
    int64_t count = 0;
    for (int64_t i = 0; i < categories; i++, sums += 1 + all->outputs) {
        bins[i] = sums[0] < LEAST_ROWS ? (double)NAN : key_of(all, sums);
        if (!isnan(bins[i]))
            tallies[count++] = (shoal_tally){bins[i], sums[0]};
    }
    count = shoal_merge_tallies(tallies, count, spare);
    double edges[SHOAL_MOST_EDGES];
    const int64_t end = shoal_choose_edges(tallies, count, SHOAL_LAST_BIN - 1, edges);
    const shoal_binning of_keys = {1, &end, edges};
    for (int64_t i = 0; i < categories; i++)
        bins[i] = isnan(bins[i]) ? SHOAL_LAST_BIN
                                 : shoal_bin_of(&of_keys, &(shoal_column){0}, 0, bins[i]);
}

/* Writes the groups and sets `length`, if they are called for. */
static shoal_status try_groups(shoal_world *world, const targets *all, const shoal_binning *binning,
                               int64_t column, double *bins, int64_t *length) {
    SHOAL_SCRATCH(scratch, world);
    const int64_t categories = all->table->column[column].categories.count;
    int64_t *sums = SHOAL_NEW(scratch, int64_t, categories * (1 + all->outputs));
    shoal_tally *tallies = SHOAL_NEW(scratch, shoal_tally, categories);
    shoal_pair *pairs = SHOAL_NEW(scratch, shoal_pair, 2 * categories);
    TRY(shoal_agree(world));
    sum_categories(all, column, sums);
    SHOAL_ALLREDUCE(world, sums, categories * (1 + all->outputs), SHOAL_ADD);
    if (do_pooled_differ(all, binning, column, sums)) {
        form_groups(all, categories, sums, tallies, pairs, bins);
        *length = categories;
        char spare[SHOAL_NUMBER_BYTES];
        shoal_note(world,
                   "the %" PRId64 " categories of column '%s' are grouped by their targets, which "
                   "flatters an out-of-bag score",
                   categories, shoal_column_name(all->table->column, column, spare));
    }
    return shoal_agree(world);
}

/* The column's categories, or 0 if they fit in the bins or are too many to sum. */
static int64_t count_to_group(const shoal_table *table, int64_t column) {
    const int64_t count = table->column[column].categories.count;
    const int64_t outputs = shoal_max(table->target.categories.count, 1);
    return count > SHOAL_LAST_BIN && count * outputs <= MOST_SUMS ? count : 0;
}

shoal_status shoal_group_categories(shoal_arena *arena, const shoal_table *table,
                                    shoal_binning *binning) {
    SHOAL_SCRATCH(scratch, arena->world);
    int64_t more = 0;
    for (int64_t column = 0; column < table->columns; column++)
        more += count_to_group(table, column);
    if (more == 0 || !shoal_total(arena->world, shoal_has_target(table)))
        return SHOAL_OK;
    int64_t *ends = SHOAL_NEW(arena, int64_t, table->columns);
    double *edges = SHOAL_NEW(arena, double, binning->ends[table->columns - 1] + more);
    targets all;
    TRY(measure_targets(scratch, table, &all));
    for (int64_t column = 0, start = 0; column < table->columns; start = ends[column++]) {
        int64_t length = shoal_length_of(binning->ends, column);
        memcpy(edges + start, binning->edges + shoal_start_of(binning->ends, column),
               (size_t)length * sizeof *edges);
        if (count_to_group(table, column))
            TRY(try_groups(arena->world, &all, binning, column, edges + start, &length));
        ends[column] = start + length;
    }
    shoal_release(arena, binning->ends);
    shoal_release(arena, binning->edges);
    *binning = (shoal_binning){table->columns, ends, edges};
    return SHOAL_OK;
}
