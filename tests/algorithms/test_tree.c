/* What a single tree adds to the forest's tests: without a bootstrap, its results are exact. */
#include "algorithms/trees/ensemble.h"
#include "tests/support/training.h"

static void check_fit(test_data data, const char *options, const double *expected) {
    const shoal_table *table = test_table(test_arena, data);
    shoal_model model;
    shoal_prediction prediction;
    CHECK_OK(test_train(test_arena, shoal_find_algorithm("tree"), table, options, &model));
    CHECK_OK(shoal_predict(test_arena, &model, table, &prediction));
    const double *numbers = TEST_GATHER(test_arena, prediction.numbers, table->rows.local);
    for (int64_t row = 0; row < data.rows; row++)
        CHECK_NEAR(numbers[row], expected[row], 1e-8);
}

static const test_data STEPS = {.rows = 6,
                                .columns = 1,
                                .values = (const double[]){1, 2, 3, 4, 5, 6},
                                .targets = (const double[]){0.5, 0.5, 2, 2, 2, 20}};

static void limits_shape_the_tree(void **state) {
    (void)state;
    check_fit(STEPS, "", STEPS.targets);
    check_fit(STEPS, "depth=1", (const double[]){1.4, 1.4, 1.4, 1.4, 1.4, 20});
    check_fit(STEPS, "min-leaf=2", (const double[]){0.5, 0.5, 2, 2, 11, 11});
    check_fit(STEPS, "min-leaf=4", (const double[]){4.5, 4.5, 4.5, 4.5, 4.5, 4.5});
    check_fit(STEPS, "bins=2", (const double[]){1, 1, 1, 8, 8, 8});
}

static void leaves_are_weighted_means(void **state) {
    (void)state;
    test_data data = STEPS;
    data.weights = (const double[]){3, 3, 1, 0, 2, 1};
    check_fit(data, "depth=1", (const double[]){1, 1, 1, 1, 1, 20});
}

/* No first split gains anything. */
static void exclusive_or_is_learned(void **state) {
    (void)state;
    const test_data data = {.rows = 4,
                            .columns = 2,
                            .values = (const double[]){0, 0, 0, 1, 1, 0, 1, 1},
                            .targets = (const double[]){0.5, 1.5, 1.5, 0.5}};
    check_fit(data, "", data.targets);
}

int main(void) {
    return RUN_TESTS(TEST(limits_shape_the_tree), TEST(leaves_are_weighted_means),
                     TEST(exclusive_or_is_learned));
}
