/* Default boosting against LightGBM 4.7's. */
#include "tests/support/training.h"

static void adult_is_as_accurate(void **state) {
    (void)state;
    const shoal_table *table = test_real_table("adult/adult.data", "15");
    shoal_table *held = test_real_table("adult/adult-test.csv", "15");
    held->target.categories = table->target.categories; /* its own end in a full stop */
    const shoal_model model = test_model("boost", table, "");
    CHECK(test_score(&model, held, "accuracy") >= 0.871);
}

/* Its cross-validated error is 47,600, give or take a few hundred with the folds. */
static void housing_is_as_accurate(void **state) {
    (void)state;
    const shoal_table *table = test_real_table("housing/housing.csv", "median_house_value");
    CHECK(test_cross_validate("boost", table, "", "rmse") <= 47800);
}

int main(void) {
    return RUN_TESTS(TEST(adult_is_as_accurate), TEST(housing_is_as_accurate));
}
