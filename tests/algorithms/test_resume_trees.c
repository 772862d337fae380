/* Tree models that are stopped well into their run, and resumed on other ranks. */
#include "tests/support/resuming.h"
#include "tests/support/specimens.h"

#include <stdlib.h>

static shoal_lesson lesson_of(shoal_arena *arena, const void *context) {
    const test_specimen *specimen = context;
    return test_lesson(arena, specimen->algorithm, test_specimen_table(arena, specimen),
                       specimen->options);
}

/* For classes and for numbers. Gives how many of those were stopped. */
static int check_resumes(const char *name, const char *options, int64_t offer) {
    shoal_arena *const arenas[] = {test_arena_alone(), test_arena_on_nodes(2)};
    const shoal_task tasks[] = {SHOAL_CLASSIFY, SHOAL_REGRESS};
    int stops = 0;
    for (int i = 0; i < 2; i++) {
        const test_specimen specimen = {shoal_find_algorithm(name), tasks[i], TEST_MESSY, options,
                                        i};
        shoal_model expected;
        shoal_model model;
        CHECK_OK(test_train_specimen(test_arena, &specimen, &expected));
        stops += test_stop_and_resume(arenas[i], arenas[!i], lesson_of, &specimen, offer, &model);
        test_check_same_model(&specimen, test_arena, &expected, arenas[!i], &model);
    }
    return stops;
}

static void seven_and_thirteen_sampled_rounds_are_twenty(void **state) {
    (void)state;
    CHECK_EQUAL(check_resumes("boost", "rounds=20 sample-rows=0.6 sample-features=0.7", 7), 2);
}

/* The last stop that is possible comes after the best round. */
static void patience_counts_across_a_stop(void **state) {
    (void)state;
    const char *options = "rounds=200 rate=1 min-leaf=1 patience=4 validate=0.3";
    int64_t offer = 1;
    while (check_resumes("boost", options, offer))
        offer += 2;
    CHECK(offer > 3 && offer < 200);
}

static void adaboost_keeps_its_weights(void **state) {
    (void)state;
    CHECK_EQUAL(check_resumes("adaboost", "rounds=8 depth=3 rate=0.3 validate=0.2", 4), 2);
}

static void a_forest_keeps_pruned_and_exact_trees(void **state) {
    (void)state;
    CHECK_EQUAL(check_resumes("forest", "trees=15 prune=1e-3 validate=0.2", 1), 2);
    CHECK_EQUAL(check_resumes("forest", "trees=15 bins=exact", 1), 2);
}

/* One rank never shards, so each forest is also grown partly in the usual way. */
static void a_sharded_forest_resumes(void **state) {
    (void)state;
    setenv("SHOAL_MEMORY", "1K", 1);
    const int stops = check_resumes("forest", "trees=6", 1);
    unsetenv("SHOAL_MEMORY");
    CHECK_EQUAL(stops, 2);
}

int main(void) {
    return RUN_TESTS(TEST(seven_and_thirteen_sampled_rounds_are_twenty),
                     TEST(patience_counts_across_a_stop), TEST(adaboost_keeps_its_weights),
                     TEST(a_forest_keeps_pruned_and_exact_trees), TEST(a_sharded_forest_resumes));
}
