/* The expected figures are those of scikit-learn 1.7's SVC. */
#include "io/libsvm/table.h"
#include "io/text/delimited.h"
#include "tests/support/training.h"

static double accuracy_of(const shoal_table *table, const shoal_table *held, const char *options) {
    shoal_lesson lesson = test_lesson(test_arena, shoal_find_algorithm("svm"), table, options);
    lesson.validation = held;
    shoal_model model;
    CHECK_OK(shoal_train(test_arena, &lesson, &model));
    return shoal_record_last(&model.scores.record, "validation_accuracy");
}

static void a9a_is_as_accurate(void **state) {
    (void)state;
    shoal_table table, held;
    const shoal_input_request request = {0};
    CHECK_OK(
        shoal_read_libsvm_table(test_arena, test_real_data("libsvm/a9a.txt"), &request, &table));
    CHECK_OK(shoal_read_libsvm_table(test_arena, test_real_data("libsvm/a9a.t"), &request, &held));
    CHECK_NEAR(accuracy_of(&table, &held, "gamma=0.05"), 0.851, 0.0006);
}

/* The figure moves by about 0.005 with the folds. */
static void spam_is_as_accurate(void **state) {
    (void)state;
    shoal_table table;
    CHECK_OK(shoal_read_delimited(test_arena, test_real_data("spam/spam.csv"),
                                  &(shoal_input_request){.target = "label"}, &table));
    double total = 0;
    for (int fold = 0; fold < TEST_FOLDS; fold++)
        total += accuracy_of(test_fold(&table, fold, false), test_fold(&table, fold, true), "");
    CHECK_NEAR(total / TEST_FOLDS, 0.821, 0.006);
}

int main(void) {
    return RUN_TESTS(TEST(a9a_is_as_accurate), TEST(spam_is_as_accurate));
}
