/* Sums over random trees, by whichever method, against following each row down plain nodes. */
#include "algorithms/trees/walking/value_walk.h"
#include "algorithms/trees/walking/walk.h"
#include "tests/support/random_trees.h"

static test_grove check_sums(test_grove_plan plan) {
    const test_grove grove = test_random_grove(test_arena, plan);
    const shoal_ensemble *ensemble = &grove.ensemble;
    const shoal_partition rows = grove.table->rows;
    const int64_t outputs = ensemble->outputs;
    CHECK_OK(shoal_check_ensemble(test_world, ensemble, plan.classes, outputs));
    double *sums = SHOAL_NEW(test_arena, double, rows.local *outputs);
    double *truth = SHOAL_NEW(test_arena, double, rows.local *outputs);
    CHECK_OK(shoal_sum_trees(test_world, ensemble, grove.table, sums));
    for (int64_t row = 0; row < rows.local; row++)
        test_expected_sums(&grove, rows.first + row, NULL, truth + row * outputs);
    CHECK(memcmp(sums, truth, (size_t)(rows.local * outputs) * sizeof *sums) == 0);
    return grove;
}

static void trees_of_every_size_give_the_same_bits(void **state) {
    (void)state;
    static const int64_t leaves[] = {1, 2, 3, 31, 32, 33, 64, 65, 256, 257, 600, 1500};
    for (int64_t i = 0; i < SHOAL_COUNT(leaves); i++)
        for (int is_messy = 0; is_messy < 2; is_messy++)
            check_sums((test_grove_plan){.rows = 600 + 7 * leaves[i],
                                         .columns = 6,
                                         .trees = 3,
                                         .leaves = leaves[i],
                                         .is_messy = is_messy,
                                         .is_float32 = i % 2});
}

static void classes_and_outputs_get_their_own_sums(void **state) {
    (void)state;
    for (int64_t count = 2; count < 30; count = 2 * count - 1) {
        check_sums((test_grove_plan){.rows = 700,
                                     .columns = 5,
                                     .trees = 4,
                                     .leaves = 9,
                                     .classes = count,
                                     .is_messy = true});
        check_sums((test_grove_plan){
            .rows = 700, .columns = 5, .trees = 2 * count, .leaves = 9, .outputs = count});
    }
}

static void few_rows_and_untested_columns_change_nothing(void **state) {
    (void)state;
    for (int64_t rows = 1; rows < 2000; rows *= 11)
        for (int kind = 0; kind < 4; kind++)
            check_sums((test_grove_plan){.rows = rows,
                                         .columns = 90,
                                         .trees = 3,
                                         .leaves = 8,
                                         .is_sparse = kind % 2,
                                         .is_messy = kind / 2});
}

static void a_walk_by_values_needs_no_bins(void **state) {
    (void)state;
    for (int64_t leaves = 5; leaves < 5000; leaves *= 9)
        for (int kind = 0; kind < 8; kind++) {
            const test_grove grove = check_sums((test_grove_plan){.rows = 1003,
                                                                  .columns = 29,
                                                                  .trees = kind / 4 + 1,
                                                                  .leaves = leaves,
                                                                  .classes = kind < 4 ? 3 : 0,
                                                                  .outputs = kind < 4 ? 0 : 2,
                                                                  .has_gaps = kind & 1,
                                                                  .is_float32 = kind & 2});
            CHECK(shoal_does_value_walk_pay(&grove.ensemble, grove.table));
        }
}

static void unsound_votes_and_covers_are_refused(void **state) {
    (void)state;
    const shoal_ensemble sound =
        test_random_grove(test_arena, (test_grove_plan){9, 2, 1, .leaves = 2}).ensemble;
    shoal_ensemble flawed = sound;
    flawed.votes = (double[]){0};
    CHECK_FAILS(shoal_check_ensemble(test_world, &flawed, 0, 1), "no vote");
    CHECK_FAILS(shoal_check_ensemble(test_world, &sound, 0, 2), "do not fit");
    flawed = sound;
    flawed.other_cover_count = 1;
    flawed.other_cover_ends = (int64_t[]){1};
    flawed.other_covers = (float[]){0.5f};
    flawed.covers = (uint8_t[]){7, 0};
    CHECK_OK(shoal_check_ensemble(test_world, &flawed, 0, 1));
    flawed.other_covers = (float[]){-1};
    CHECK_FAILS(shoal_check_ensemble(test_world, &flawed, 0, 1), "covers");
    flawed.other_covers = (float[]){0.5f};
    flawed.covers = (uint8_t[]){0, 0};
    CHECK_FAILS(shoal_check_ensemble(test_world, &flawed, 0, 1), "covers");
}

int main(void) {
    return RUN_TESTS(
        TEST(trees_of_every_size_give_the_same_bits), TEST(a_walk_by_values_needs_no_bins),
        TEST(unsound_votes_and_covers_are_refused), TEST(classes_and_outputs_get_their_own_sums),
        TEST(few_rows_and_untested_columns_change_nothing));
}
