/* The expected figures are those of scikit-learn 1.7's SVC. */
#include "tests/support/training.h"

static void a9a_is_as_accurate(void **state) {
    (void)state;
    const shoal_model model =
        test_model("svm", test_real_table("libsvm/a9a.txt", NULL), "gamma=0.05");
    CHECK_NEAR(test_score(&model, test_real_table("libsvm/a9a.t", NULL), "accuracy"), 0.851,
               0.0006);
}

/* The figure moves by about 0.005 with the folds. */
static void spam_is_as_accurate(void **state) {
    (void)state;
    const shoal_table *table = test_real_table("spam/spam.csv", "label");
    CHECK_NEAR(test_cross_validate("svm", table, "", "accuracy"), 0.821, 0.006);
}

int main(void) {
    return RUN_TESTS(TEST(a9a_is_as_accurate), TEST(spam_is_as_accurate));
}
