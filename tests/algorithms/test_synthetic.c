#include "algorithms/columns/profile.h"
#include "algorithms/synthetic/synthetic.h"
#include "tests/support/training.h"

#include <string.h>

static shoal_recipe recipe_of(shoal_synthetic_kind kind, int64_t rows) {
    shoal_recipe recipe = {.kind = kind};
    shoal_set_presets(test_arena, shoal_recipe_options, &recipe);
    recipe.rows = rows;
    return recipe;
}

typedef struct made {
    shoal_table table;
    const float *values; /* of all ranks, as are the targets */
    const double *targets;
} made;

static made make(shoal_arena *arena, shoal_recipe recipe) {
    made it;
    shoal_rows own;
    CHECK_OK(shoal_synthesise(arena, &recipe, &it.table));
    CHECK_OK(shoal_table_hold(arena, &it.table, &own));
    it.values = test_gather(arena, own.values, own.count * own.columns, sizeof(float));
    it.targets = TEST_GATHER(arena, it.table.numbers, own.count);
    return it;
}

static void only_the_recipe_decides_the_rows(void **state) {
    (void)state;
    enum { ROWS = 203 };
    for (shoal_synthetic_kind kind = SHOAL_BLOBS; kind <= SHOAL_RATINGS; kind++) {
        shoal_recipe recipe = recipe_of(kind, ROWS);
        const made all = make(test_arena, recipe);
        const made alone = make(test_arena_alone(), recipe);
        recipe.seed++;
        const made other = make(test_arena, recipe);
        const size_t bytes = (size_t)(ROWS * all.table.columns) * sizeof(float);
        CHECK(memcmp(all.values, alone.values, bytes) == 0);
        CHECK(memcmp(all.targets, alone.targets, ROWS * sizeof(double)) == 0);
        CHECK(memcmp(all.values, other.values, bytes) != 0);
    }
}

static void columns_are_standard(void **state) {
    (void)state;
    made it = make(test_arena, recipe_of(SHOAL_NUMBERS, 10000));
    CHECK_OK(shoal_profile_table(test_arena, &it.table));
    for (int64_t column = 0; column < it.table.columns; column++) {
        CHECK_NEAR(it.table.profile[column].mean, 0, 0.04);
        CHECK_NEAR(it.table.profile[column].variance, 1, 0.06);
    }
}

static double held_out(shoal_recipe recipe, const char *algorithm, const char *options,
                       const char *score) {
    const made it = make(test_arena, recipe);
    shoal_model model;
    CHECK_OK(test_train(test_arena, shoal_find_algorithm(algorithm), &it.table,
                        shoal_format(test_arena, "validate=0.2 %s", options), &model));
    return shoal_record_last(&model.scores.record,
                             shoal_format(test_arena, "validation_%s", score));
}

static void every_kind_can_be_learned_but_not_perfectly(void **state) {
    (void)state;
    CHECK_NEAR(held_out(recipe_of(SHOAL_BLOBS, 3000), "forest", "trees=20", "accuracy"), 0.92,
               0.075);
    CHECK_NEAR(held_out(recipe_of(SHOAL_CLASSES, 3000), "forest", "trees=20", "accuracy"), 0.85,
               0.1);
    CHECK_NEAR(held_out(recipe_of(SHOAL_NUMBERS, 3000), "forest", "trees=20", "r2"), 0.75, 0.2);
    CHECK_NEAR(held_out(recipe_of(SHOAL_RATINGS, 20000), "als", "rank=5 l2=1", "r2"), 0.8, 0.13);
}

/* Gives how many ratings the most rated item has. */
static int64_t check_pairs(int64_t rows, int64_t users, int64_t items) {
    shoal_recipe recipe = recipe_of(SHOAL_RATINGS, rows);
    recipe.users = users;
    recipe.items = items;
    const made it = make(test_arena, recipe);
    users = it.table.column[0].categories.count;
    items = it.table.column[1].categories.count;
    CHECK_TEXT(it.table.column[1].categories.text[0], "1");
    int *times = SHOAL_NEW(test_arena, int, users *items);
    int64_t *popularity = SHOAL_NEW(test_arena, int64_t, items);
    int64_t wrong = 0;
    int64_t most = 0;
    for (int64_t row = 0; row < rows; row++) {
        const int64_t user = (int64_t)it.values[2 * row];
        const int64_t item = (int64_t)it.values[2 * row + 1];
        wrong += user < 0 || user >= users || times[user * items + item]++;
        wrong += it.targets[row] < 1 || it.targets[row] > 5;
        most = shoal_max(most, ++popularity[item]);
    }
    CHECK_EQUAL(wrong, 0);
    return most;
}

static void no_pair_is_rated_twice(void **state) {
    (void)state;
    for (int64_t rows = 1; rows <= 7 * 13; rows += 6) /* up to the full matrix */
        check_pairs(rows, 7, 13);
    check_pairs(1, -1, -1);
    check_pairs(500, 1, -1);
    check_pairs(500, -1, 1);
    CHECK(check_pairs(20000, 1000, 500) > 10 * 20000 / 500);
}

static void more_ratings_than_pairs_are_refused(void **state) {
    (void)state;
    shoal_recipe recipe = recipe_of(SHOAL_RATINGS, 10);
    recipe.users = recipe.items = 3;
    shoal_table table;
    CHECK_FAILS(shoal_synthesise(test_arena, &recipe, &table), "--rows 10 exceeds");
}

int main(void) {
    return RUN_TESTS(TEST(only_the_recipe_decides_the_rows), TEST(columns_are_standard),
                     TEST(every_kind_can_be_learned_but_not_perfectly),
                     TEST(no_pair_is_rated_twice), TEST(more_ratings_than_pairs_are_refused));
}
