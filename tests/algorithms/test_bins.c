#include "algorithms/trees/binning/sparse_bins.h"
#include "mpi/random.h"
#include "tests/support/training.h"

#include <math.h>
#include <string.h>

enum { COLUMNS = 7, CATEGORY_COLUMN = 5, CATEGORIES = 400 };

/* Mostly zeros: counts, signed numbers with gaps, rare numbers, none, no zeros, categories, and
 * negative numbers. */
static test_data mixed_data(int64_t rows, bool is_narrow) {
    static const int64_t categories[COLUMNS] = {[CATEGORY_COLUMN] = CATEGORIES};
    static const double shares[COLUMNS] = {0.1, 0.4, 0.015, 0, 1, 0.5, 0.9};
    double *values = SHOAL_NEW(test_arena, double, rows *COLUMNS);
    float *floats = SHOAL_NEW(test_arena, float, rows *COLUMNS);
    shoal_random random = shoal_random_stream((uint64_t)rows, 0, 0);
    for (int64_t cell = 0; cell < rows * COLUMNS; cell++) {
        const double x = shoal_random_normal(&random), u = shoal_random_uniform(&random);
        const double kinds[COLUMNS] = {
            floor(u * 5), u < 0.1 ? (double)NAN : x, exp(x), 0, x, floor(u * CATEGORIES), -u};
        if (shoal_random_uniform(&random) < shares[cell % COLUMNS])
            values[cell] = kinds[cell % COLUMNS];
        floats[cell] = (float)values[cell];
    }
    return (test_data){.rows = rows,
                       .columns = COLUMNS,
                       .values = values,
                       .floats = is_narrow ? floats : NULL,
                       .categories = categories};
}

static shoal_binning learn(shoal_arena *arena, const shoal_table *table) {
    shoal_binning binning;
    CHECK_OK(shoal_learn_binning(arena, table, SHOAL_LAST_BIN, &binning));
    return binning;
}

static void check_same(shoal_binning a, shoal_binning b) {
    CHECK(memcmp(a.ends, b.ends, COLUMNS * sizeof *a.ends) == 0);
    CHECK(memcmp(a.edges, b.edges, (size_t)a.ends[COLUMNS - 1] * sizeof *a.edges) == 0);
}

static void check_forms_agree(test_data data) {
    shoal_arena *alone = test_arena_alone();
    const shoal_table *dense = test_table(test_arena, data);
    const shoal_binning binning = learn(test_arena, dense);
    check_same(binning, learn(alone, test_table(alone, data)));
    data.is_sparse = true;
    const shoal_table *table = test_table(test_arena, data);
    check_same(binning, learn(test_arena, table));

    const int64_t rows = table->rows.local;
    uint8_t *expected = SHOAL_NEW(test_arena, uint8_t, rows * COLUMNS);
    uint8_t *spread = SHOAL_NEW(test_arena, uint8_t, rows * COLUMNS);
    shoal_bin_rows(&binning, table->column, &dense->source.whole, expected);
    shoal_bin_rows(&binning, table->column, &table->source.whole, spread);
    CHECK(memcmp(expected, spread, (size_t)rows * COLUMNS) == 0);
    shoal_sparse_bins sparse;
    CHECK_OK(shoal_bin_sparse_table(test_arena, table, &binning, &sparse));
    for (int64_t row = 0; row < rows; row++) {
        memcpy(spread + row * COLUMNS, sparse.zero_bins, COLUMNS);
        for (int64_t at = sparse.starts[row]; at < sparse.starts[row + 1]; at++)
            spread[row * COLUMNS + sparse.columns[at]] = sparse.bins[at];
    }
    CHECK(memcmp(expected, spread, (size_t)rows * COLUMNS) == 0);
}

static void form_and_ranks_do_not_change_the_bins(void **state) {
    (void)state;
    static const int64_t sizes[] = {3, 1003, 20011};
    for (int64_t i = 0; i < 2 * SHOAL_COUNT(sizes); i++)
        check_forms_agree(mixed_data(sizes[i / 2], i % 2));
}

/* The sample misses most of these rows. */
static void rare_values_have_their_own_bins(void **state) {
    (void)state;
    enum { ROWS = 100000 };
    double *values = SHOAL_NEW(test_arena, double, (int64_t)2 * ROWS);
    for (int64_t row = 0; row < ROWS; row++) {
        values[2 * row] = row % 1000 == 7 ? (double)row : (double)(row % 2) * 1e6;
        values[2 * row + 1] = row == 77777 ? -1e9 : row == 5 ? 1000 : (double)row / ROWS;
    }
    const test_data data = {.rows = ROWS, .columns = 2, .values = values};
    const shoal_binning binning = learn(test_arena, test_table(test_arena, data));
    CHECK_EQUAL(binning.ends[0], ROWS / 1000.0 + 1);
    CHECK(binning.edges[binning.ends[0]] < 0);
    CHECK(binning.edges[binning.ends[1] - 1] > 1);
}

/* At the larger offset, float32 cannot tell the values apart. */
static void values_fall_among_any_number_of_edges(void **state) {
    (void)state;
    enum { WIDTH = 19, ROWS = 83, VALUES = WIDTH * ROWS };
    static const shoal_column columns[WIDTH];
    int64_t wrong = 0;
    for (int count = 0; count <= SHOAL_MOST_EDGES; count++) {
        const double offset = count % 5 == 4 ? 1.7e9 : 0, nudge = count % 3 ? 0.25 : 0;
        double edges[WIDTH * SHOAL_BINS], values[VALUES];
        int64_t ends[WIDTH];
        for (int column = 0; column < WIDTH; column++)
            ends[column] = (int64_t)(column + 1) * count;
        for (int i = 0; i < WIDTH * count; i++)
            edges[i] = offset + i % count;
        for (int i = 0; i < VALUES; i++)
            values[i] = offset + i % 521 / 2.0 - 2 + nudge;
        memcpy(values, (double[]){-1e300, 1e300, (double)NAN}, 3 * sizeof *values);
        uint8_t bins[VALUES];
        shoal_bin_rows(&(shoal_binning){WIDTH, ends, edges}, columns,
                       &(shoal_rows){ROWS, WIDTH, SHOAL_FLOAT64, .values = values}, bins);
        for (int i = 0; i < VALUES; i++) {
            int expected = 0;
            while (expected < count && edges[expected] < values[i])
                expected++;
            wrong += bins[i] != (isnan(values[i]) ? SHOAL_GAP_BIN : 1 + expected);
        }
    }
    CHECK_EQUAL(wrong, 0);
}

int main(void) {
    return RUN_TESTS(TEST(values_fall_among_any_number_of_edges),
                     TEST(form_and_ranks_do_not_change_the_bins),
                     TEST(rare_values_have_their_own_bins));
}
