/* Default boosting against LightGBM 4.7's. */
#include "io/text/delimited.h"
#include "tests/support/training.h"

static shoal_table *read_table(const char *name, const char *target) {
    shoal_table *table = SHOAL_NEW(test_arena, shoal_table, 1);
    CHECK_OK(shoal_read_delimited(test_arena, test_real_data(name),
                                  &(shoal_input_request){.target = target}, table));
    return table;
}

static double score_of(const shoal_table *table, const shoal_table *held, const char *name) {
    shoal_lesson lesson = test_lesson(test_arena, shoal_find_algorithm("boost"), table, "");
    lesson.validation = held;
    shoal_model model;
    CHECK_OK(shoal_train(test_arena, &lesson, &model));
    return shoal_record_last(&model.scores.record, name);
}

static void adult_is_as_accurate(void **state) {
    (void)state;
    const shoal_table *table = read_table("adult/adult.data", "15");
    shoal_table *held = read_table("adult/adult-test.csv", "15");
    held->target.categories = table->target.categories; /* its own end in a full stop */
    CHECK(score_of(table, held, "validation_accuracy") >= 0.871);
}

/* Its cross-validated error is 47,600, give or take a few hundred with the folds. */
static void housing_is_as_accurate(void **state) {
    (void)state;
    const shoal_table *table = read_table("housing/housing.csv", "median_house_value");
    double total = 0;
    for (int fold = 0; fold < TEST_FOLDS; fold++)
        total += score_of(test_fold(table, fold, false), test_fold(table, fold, true),
                          "validation_rmse");
    CHECK(total / TEST_FOLDS <= 47800);
}

int main(void) {
    return RUN_TESTS(TEST(adult_is_as_accurate), TEST(housing_is_as_accurate));
}
