/* The expected figures are those of scikit-learn 1.7's LogisticRegression. */
#include "algorithms/logistic/logistic.h"
#include "tests/support/training.h"

static const shoal_affine *check_optimum(const char *options, double objective) {
    const shoal_table *table =
        test_read(SHOAL_SHIPPED_DATA "/spambase.csv", (shoal_input_request){.target = "type"});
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

static void a9a_is_as_accurate(void **state) {
    (void)state;
    const shoal_model model = test_model("logistic", test_real_table("libsvm/a9a.txt", NULL), "");
    CHECK_NEAR(test_score(&model, test_real_table("libsvm/a9a.t", NULL), "accuracy"), 0.850,
               0.0006);
}

static void adult_is_as_accurate(void **state) {
    (void)state;
    const shoal_table *table = test_real_table("adult/adult.data", "15");
    shoal_table *held = test_real_table("adult/adult-test.csv", "15");
    held->target.categories = table->target.categories; /* its own end in a full stop */
    const shoal_model model = test_model("logistic", table, "");
    CHECK_NEAR(test_score(&model, held, "accuracy"), 0.852, 0.0015);
}

/* The figure moves by about 0.005 with the folds. */
static void spam_is_as_accurate(void **state) {
    (void)state;
    const shoal_table *table = test_real_table("spam/spam.csv", "label");
    CHECK_NEAR(test_cross_validate("logistic", table, "", "accuracy"), 0.819, 0.005);
}

int main(void) {
    return RUN_TESTS(TEST(l2_optima_are_the_same), TEST(the_l1_optimum_is_the_same),
                     TEST(a9a_is_as_accurate), TEST(adult_is_as_accurate),
                     TEST(spam_is_as_accurate));
}
