/* The expected figures are those of scikit-learn 1.7 on 5,629 emails with 32 word counts each. Its
 * cross-validated ones move by about 0.005 with the folds. */
#include "algorithms/trees/model/ensemble.h"
#include "tests/support/training.h"

enum { MONEY = 3, DOLLAR = 26, EXCLAMATION = 28, PARENTHESIS = 29 };

static const shoal_table *read_spam(void) {
    return test_real_table("spam/spam.csv", "label");
}

static double cross_validate(const char *algorithm, const char *options) {
    return test_cross_validate(algorithm, read_spam(), options, "accuracy");
}

static void a_tree_agrees_with_scikit_learn(void **state) {
    (void)state;
    const shoal_table *table = read_spam();
    const shoal_model model = test_model("tree", table, "criterion=entropy depth=9");
    const shoal_ensemble *learned = model.learned;
    const shoal_tree tree = shoal_ensemble_tree(learned, 0);
    const shoal_node root = shoal_node_at(&tree, 0);
    const double *edges = learned->edges + shoal_start_of(learned->edge_ends, EXCLAMATION);
    CHECK_EQUAL(shoal_node_column(root), EXCLAMATION);
    CHECK_EQUAL(edges[shoal_node_threshold(root) - 1], 0.5);
    CHECK_NEAR(test_score(&model, table, "accuracy"), 0.848, 0.001);
    CHECK_NEAR(learned->importance[EXCLAMATION], 0.29, 0.01);
    CHECK_NEAR(learned->importance[PARENTHESIS], 0.15, 0.01);
    CHECK_NEAR(learned->importance[DOLLAR], 0.11, 0.01);
    CHECK_NEAR(learned->importance[MONEY], 0.10, 0.01);
}

static void a_tree_agrees_with_scikit_learn_at_each_depth(void **state) {
    (void)state;
    const char *const depths[] = {"1", "5", "10", "12", "15", "20", "none"};
    const double expected[] = {0.743, 0.812, 0.820, 0.825, 0.825, 0.820, 0.814};
    for (int i = 0; i < SHOAL_COUNT(depths); i++)
        CHECK_NEAR(cross_validate(
                       "tree", shoal_format(test_arena, "criterion=entropy depth=%s", depths[i])),
                   expected[i], 0.01);
}

static void adaboost_agrees_with_scikit_learn(void **state) {
    (void)state;
    const shoal_model model = test_model("adaboost", read_spam(), "rounds=15");
    const double expected[] = {1.062, 0.661, 0.625, 0.390};
    for (int round = 0; round < SHOAL_COUNT(expected); round++)
        CHECK_NEAR(shoal_record_find(&model.history, "alpha")->values[round], expected[round],
                   0.0005);
    CHECK_NEAR(cross_validate("adaboost", "rounds=15"), 0.802, 0.007);
}

/* Equal rows with different labels keep it from 1. */
static void a_full_tree_reaches_the_ceiling(void **state) {
    (void)state;
    const shoal_table *table = read_spam();
    const shoal_model model = test_model("tree", table, "");
    CHECK_NEAR(test_score(&model, table, "accuracy"), 0.8975, 0.0001);
}

static void a_forest_agrees_with_scikit_learn(void **state) {
    (void)state;
    CHECK_NEAR(cross_validate("forest", "trees=200 criterion=entropy depth=20"), 0.849, 0.005);
    const shoal_model model = test_model("forest", read_spam(), "trees=200 criterion=entropy");
    CHECK_NEAR(shoal_record_last(&model.scores.record, "oob_accuracy"), 0.842, 0.005);
}

static void boosting_is_as_accurate_as_lightgbm(void **state) {
    (void)state;
    CHECK_NEAR(cross_validate("boost", ""), 0.846, 0.005);
}

int main(void) {
    return RUN_TESTS(
        TEST(a_tree_agrees_with_scikit_learn), TEST(a_tree_agrees_with_scikit_learn_at_each_depth),
        TEST(adaboost_agrees_with_scikit_learn), TEST(a_full_tree_reaches_the_ceiling),
        TEST(a_forest_agrees_with_scikit_learn), TEST(boosting_is_as_accurate_as_lightgbm));
}
