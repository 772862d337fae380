/* Contributions against Shapley's formula over every subset of the columns. */
#include "algorithms/trees/explain/explain.h"
#include "tests/support/random_trees.h"

#include <math.h>

enum { MOST_COLUMNS = 300, MOST_OUTPUTS = 3 };

static shoal_explanation explain(const test_grove *grove, shoal_attribution method,
                                 int32_t positive) {
    shoal_explanation explanation = {.method = method, .positive = positive};
    CHECK_OK(shoal_explain_scores(test_arena, &grove->ensemble, grove->table, &explanation));
    return explanation;
}

/* A subset of k of the n - 1 other columns has weight k! (n - 1 - k)! / n!. */
static double brute_force(const test_grove *grove, int64_t row, int64_t column, int64_t output) {
    const int64_t columns = grove->plan.columns;
    double value = 0;
    for (unsigned subset = 0; subset < 1u << columns; subset++) {
        bool is_known[MOST_COLUMNS] = {0};
        for (int64_t other = 0; other < columns; other++)
            is_known[other] = subset >> other & 1;
        double sums[MOST_OUTPUTS];
        test_expected_sums(grove, row, is_known, sums);
        const double others = __builtin_popcount(subset) - is_known[column], n = (double)columns;
        const double weight = tgamma(others + 1) * tgamma(n - others) / tgamma(n + 1);
        value += (is_known[column] ? weight : -weight) * sums[output];
    }
    return value;
}

static void check_shapley(test_grove_plan plan, int32_t positive) {
    const test_grove grove = test_random_grove(test_arena, plan);
    const shoal_explanation found = explain(&grove, SHOAL_AUTO_ATTRIBUTION, positive);
    CHECK_EQUAL(found.method, SHOAL_BY_SHAPLEY);
    int64_t wrong = 0;
    for (int64_t row = 0; row < grove.table->rows.local; row += 9)
        for (int64_t at = 0, width = plan.columns * found.outputs; at < width; at++) {
            const int64_t global = grove.table->rows.first + row, column = at / found.outputs;
            double truth = brute_force(&grove, global, column, at % found.outputs);
            if (plan.classes == 2)
                truth = brute_force(&grove, global, column, 1) - truth;
            wrong += !(fabs(found.contributions[row * width + at] - (positive ? truth : -truth)) <
                       1e-11);
        }
    CHECK_EQUAL(wrong, 0);
}

static void shapley_values_are_exact(void **state) {
    (void)state;
    for (int64_t leaves = 1; leaves < 70; leaves *= 2)
        check_shapley((test_grove_plan){80, 1 + leaves % 6, 2, leaves, .is_messy = true}, 1);
    check_shapley((test_grove_plan){40, 7, 1, 3, .is_sparse = true}, 0);
    check_shapley((test_grove_plan){40, 4, 2, 12, .classes = 2}, 0);
    check_shapley((test_grove_plan){40, 4, 2, 12, .classes = 2}, 1);
    check_shapley((test_grove_plan){40, 4, 2, 12, .classes = 3, .is_messy = true}, 1);
    check_shapley((test_grove_plan){40, 4, 6, 12, .outputs = 3}, 1);
}

static void both_methods_add_up_from_the_mean(void **state) {
    (void)state;
    const test_grove_plan plans[] = {{150, 40, 2, 1000, .is_messy = true},
                                     {20, MOST_COLUMNS, 1, 257, .is_chain = true},
                                     {300, MOST_COLUMNS, 3, 5, .classes = 3},
                                     {300, 9, 6, 40, .outputs = 3}};
    for (int64_t i = 0; i < 2 * SHOAL_COUNT(plans); i++) {
        const test_grove grove = test_random_grove(test_arena, plans[i / 2]);
        const shoal_explanation found =
            explain(&grove, i % 2 ? SHOAL_BY_PATH : SHOAL_BY_SHAPLEY, 1);
        const int64_t outputs = found.outputs, columns = grove.plan.columns;
        double means[MOST_OUTPUTS], sums[MOST_OUTPUTS];
        test_expected_sums(&grove, 0, (bool[MOST_COLUMNS]){0}, means);
        int64_t wrong = 0;
        for (int64_t row = 0; row < grove.table->rows.local; row++) {
            test_expected_sums(&grove, grove.table->rows.first + row, NULL, sums);
            for (int64_t output = 0; output < outputs; output++) {
                double total = found.baselines[row * outputs + output];
                wrong += !(fabs(total - means[output]) < 1e-11);
                for (int64_t column = 0; column < columns; column++)
                    total += found.contributions[(row * columns + column) * outputs + output];
                wrong += !(fabs(total - sums[output]) < 1e-11);
            }
        }
        CHECK_EQUAL(wrong, 0);
    }
}

static void the_methods_agree_on_stumps(void **state) {
    (void)state;
    const test_grove grove =
        test_random_grove(test_arena, (test_grove_plan){200, 30, 9, 2, .is_messy = true});
    const shoal_explanation exact = explain(&grove, SHOAL_BY_SHAPLEY, 1);
    const shoal_explanation path = explain(&grove, SHOAL_BY_PATH, 1);
    int64_t wrong = 0;
    for (int64_t at = 0; at < grove.table->rows.local * grove.plan.columns; at++)
        wrong += !(fabs(exact.contributions[at] - path.contributions[at]) < 1e-11);
    CHECK_EQUAL(wrong, 0);
}

static void trees_that_are_too_deep_are_explained_by_path(void **state) {
    (void)state;
    const test_grove grove =
        test_random_grove(test_arena, (test_grove_plan){20, 3, 1, 258, .is_chain = true});
    CHECK_EQUAL(explain(&grove, SHOAL_AUTO_ATTRIBUTION, 1).method, SHOAL_BY_PATH);
    shoal_explanation exact = {.method = SHOAL_BY_SHAPLEY, .positive = 1};
    CHECK_FAILS(shoal_explain_scores(test_arena, &grove.ensemble, grove.table, &exact),
                "up to 256 deep");
}

int main(void) {
    return RUN_TESTS(TEST(shapley_values_are_exact), TEST(both_methods_add_up_from_the_mean),
                     TEST(the_methods_agree_on_stumps),
                     TEST(trees_that_are_too_deep_are_explained_by_path));
}
