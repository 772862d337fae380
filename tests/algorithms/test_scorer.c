/* Scores of seeded random tables, against their sums one by one. */
#include "algorithms/columns/encode.h"
#include "algorithms/linear/scorer.h"
#include "mpi/random.h"
#include "tests/support/training.h"

#include <math.h>

enum { ROWS = 131 };

static double *drawn(int64_t count, uint32_t purpose) {
    shoal_random random = shoal_random_stream(1, purpose, 0);
    double *values = SHOAL_NEW(test_arena, double, count);
    for (int64_t at = 0; at < count; at++)
        values[at] =
            shoal_random_below(&random, 3) ? (double)(float)shoal_random_normal(&random) : 0;
    return values;
}

static shoal_affine random_affine(int64_t outputs, int64_t columns) {
    return (shoal_affine){outputs, columns, .slopes = drawn(outputs * columns, 1),
                          .origin = drawn(columns, 2), .level = drawn(outputs, 3)};
}

static const double *scores_of(const shoal_affine *affine, const shoal_table *table) {
    double *scores = NULL;
    CHECK_OK(shoal_affine_scores(test_arena, affine, table, &scores));
    return TEST_GATHER(test_arena, scores, table->rows.local * affine->outputs);
}

static void check_scores(const shoal_affine *affine, const double *values, const double *scores) {
    double worst = 0;
    for (int64_t row = 0; row < ROWS; row++)
        for (int64_t output = 0; output < affine->outputs; output++) {
            double sum = affine->level[output];
            for (int64_t column = 0; column < affine->columns; column++)
                sum += affine->slopes[output * affine->columns + column] *
                       (values[row * affine->columns + column] - affine->origin[column]);
            worst = test_worse(worst, fabs(*scores++ - sum));
        }
    CHECK_NEAR(worst, 0, 1e-13);
}

static void check_shape(int64_t outputs, int64_t columns, bool is_float32, bool is_sparse) {
    const shoal_affine affine = random_affine(outputs, columns);
    const double *values = drawn(ROWS * columns, 0);
    float *floats = SHOAL_NEW(test_arena, float, ROWS *columns);
    for (int64_t at = 0; at < ROWS * columns; at++)
        floats[at] = (float)values[at];
    test_data data = {ROWS, columns, values, is_float32 ? floats : NULL, .is_sparse = is_sparse};
    const double *scores = scores_of(&affine, test_table(test_arena, data));
    check_scores(&affine, values, scores);

    /* Without the first row, every other has another place in its strip. */
    data = (test_data){ROWS - 1, columns, values + columns, is_float32 ? floats + columns : NULL,
                       .is_sparse = is_sparse};
    const shoal_table *later = test_table(test_arena, data);
    double *moved = NULL;
    CHECK_OK(shoal_affine_scores(test_arena, &affine, later, &moved));
    int64_t differing = 0;
    for (int64_t at = 0; at < later->rows.local * outputs; at++)
        differing += moved[at] != scores[(1 + later->rows.first) * outputs + at];
    CHECK_EQUAL(differing, 0);
}

static void every_shape_is_scored_alike_wherever_a_row_stands(void **state) {
    (void)state;
    const int64_t shapes[][2] = {{1, 1}, {1, 16}, {1, 29}, {2, 3}, {8, 8}, {7, 64}, {21, 37}};
    for (int i = 0; i < 4 * SHOAL_COUNT(shapes); i++)
        check_shape(shapes[i / 4][0], shapes[i / 4][1], i & 1, i & 2);
}

static shoal_table encoded(const double *values, int64_t columns, bool is_sparse,
                           const double *fill) {
    const shoal_table *raw =
        test_table(test_arena, (test_data){ROWS, columns, values, .is_sparse = is_sparse});
    shoal_schema *schema = SHOAL_NEW(test_arena, shoal_schema, 1);
    shoal_table table;
    CHECK_OK(shoal_learn_schema(test_arena, raw, 0, SHOAL_UNSCALED, schema));
    schema->fill = fill;
    CHECK_OK(shoal_encode(test_arena, schema, raw, &table));
    return table;
}

static void a_late_gap_is_filled_and_an_infinity_named_even_with_no_slope(void **state) {
    (void)state;
    enum { COLUMNS = 9, CELL = 120 * COLUMNS + 4 };
    for (int form = 0; form < 4; form++) {
        const shoal_affine affine = random_affine(form & 1 ? 3 : 1, COLUMNS);
        double *values = drawn(ROWS * COLUMNS, 0), fill[COLUMNS] = {[4] = 7};
        affine.slopes[4] = 1;
        values[CELL] = (double)NAN;
        shoal_table table = encoded(values, COLUMNS, form & 2, fill);
        const double *scores = scores_of(&affine, &table);
        values[CELL] = 7;
        check_scores(&affine, values, scores);

        for (int64_t output = 0; output < affine.outputs; output++)
            affine.slopes[output * COLUMNS + 4] = 0;
        values[CELL] = HUGE_VAL;
        table = encoded(values, COLUMNS, form & 2, fill);
        CHECK_FAILS(shoal_affine_scores(test_arena, &affine, &table, &(double *){0}),
                    "infinite in row 121");
    }
}

static void a_score_that_is_not_a_number_is_refused(void **state) {
    (void)state;
    const shoal_affine affine = {1, 1, .slopes = (double[]){0}, .origin = (double[]){-1e308},
                                 .level = (double[]){0}};
    const shoal_table *table =
        test_table(test_arena, (test_data){2, 1, .values = (double[]){0, 1e308}});
    CHECK_FAILS(shoal_affine_scores(test_arena, &affine, table, &(double *){0}),
                "row 2 are too large");
}

int main(void) {
    return RUN_TESTS(TEST(every_shape_is_scored_alike_wherever_a_row_stands),
                     TEST(a_late_gap_is_filled_and_an_infinity_named_even_with_no_slope),
                     TEST(a_score_that_is_not_a_number_is_refused));
}
