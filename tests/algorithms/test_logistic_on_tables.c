/* The expected figures are those of scikit-learn 1.7's LogisticRegression. */
#include "algorithms/logistic/logistic.h"
#include "io/libsvm/table.h"
#include "io/text/delimited.h"
#include "tests/support/training.h"

static shoal_table *read_table(const char *path, const char *target) {
    shoal_table *table = SHOAL_NEW(test_arena, shoal_table, 1);
    CHECK_OK(
        shoal_read_delimited(test_arena, path, &(shoal_input_request){.target = target}, table));
    return table;
}

static const shoal_affine *check_optimum(const char *options, double objective) {
    const shoal_table *table = read_table(SHOAL_SHIPPED_DATA "/spambase.csv", "type");
    shoal_model model;
    CHECK_OK(test_train(test_arena, &shoal_logistic, table, options, &model));
    CHECK_NEAR(shoal_record_last(&model.history, "objective"), objective, 1e-3);
    return model.learned;
}

static void l2_optima_are_the_same(void **state) {
    (void)state;
    CHECK_NEAR(check_optimum("", 970.15531)->slopes[1], -0.207066, 1e-4);
    const shoal_affine *raw = check_optimum("scale=none", 973.79668);
    CHECK_NEAR(raw->coefficients[0], -0.314093, 1e-4);
    CHECK_NEAR(raw->intercept[0], -1.477350, 1e-4);
}

static void the_l1_optimum_is_the_same(void **state) {
    (void)state;
    const shoal_affine *fit = check_optimum("l2=0 l1=20", 1366.30256);
    int zeros = 0;
    for (int64_t column = 0; column < fit->columns; column++)
        zeros += fit->coefficients[column] == 0;
    CHECK_EQUAL(zeros, 10);
    CHECK_NEAR(fit->slopes[1], -0.077173, 1e-4);
}

static double accuracy_of(const shoal_table *table, const shoal_table *held) {
    shoal_model model;
    shoal_scores scores;
    CHECK_OK(test_train(test_arena, &shoal_logistic, table, "", &model));
    CHECK_OK(shoal_evaluate(test_arena, &model, held, &scores));
    return shoal_record_last(&scores.record, "accuracy");
}

static void a9a_is_as_accurate(void **state) {
    (void)state;
    shoal_table table, held;
    const shoal_input_request request = {0};
    CHECK_OK(
        shoal_read_libsvm_table(test_arena, test_real_data("libsvm/a9a.txt"), &request, &table));
    CHECK_OK(shoal_read_libsvm_table(test_arena, test_real_data("libsvm/a9a.t"), &request, &held));
    CHECK_NEAR(accuracy_of(&table, &held), 0.850, 0.0006);
}

static void adult_is_as_accurate(void **state) {
    (void)state;
    const shoal_table *table = read_table(test_real_data("adult/adult.data"), "15");
    shoal_table *held = read_table(test_real_data("adult/adult-test.csv"), "15");
    held->target.categories = table->target.categories; /* its own end in a full stop */
    CHECK_NEAR(accuracy_of(table, held), 0.852, 0.0015);
}

/* The figure moves by about 0.005 with the folds. */
static void spam_is_as_accurate(void **state) {
    (void)state;
    const shoal_table *table = read_table(test_real_data("spam/spam.csv"), "label");
    double total = 0;
    for (int fold = 0; fold < TEST_FOLDS; fold++)
        total += accuracy_of(test_fold(table, fold, false), test_fold(table, fold, true));
    CHECK_NEAR(total / TEST_FOLDS, 0.819, 0.005);
}

int main(void) {
    return RUN_TESTS(TEST(l2_optima_are_the_same), TEST(the_l1_optimum_is_the_same),
                     TEST(a9a_is_as_accurate), TEST(adult_is_as_accurate),
                     TEST(spam_is_as_accurate));
}
