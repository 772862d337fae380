/* ALS from files of ratings. The reference figures for Jester and MovieLens are from ALS with
 * exact solves in NumPy, and from cmfrec. */
#include "algorithms/ratings/als.h"
#include "io/text/delimited.h"
#include "tests/support/training.h"

#include <math.h>

static const shoal_table *read_ratings(const char *path, const shoal_model *model) {
    const shoal_table shape = model ? shoal_raw_shape(&model->schema) : (shoal_table){0};
    const shoal_input_request request = {.is_ratings = true, .trained_on = model ? &shape : NULL};
    shoal_table *table = SHOAL_NEW(test_arena, shoal_table, 1);
    CHECK_OK(shoal_read_delimited(test_arena, path, &request, table));
    return table;
}

static void ids_stay_distinct_and_as_given(void **state) {
    (void)state;
    const char *path = test_file("ids.csv", "user,item,rating\n"
                                            "9007199254740993,007,1\n"
                                            "9007199254740992,007,5\n"
                                            "4294967297,7,0\n"
                                            "1,7,4\n"
                                            "1,007,2\n");
    const shoal_table *table = read_ratings(path, NULL);
    const shoal_model model = test_model("als", table, "rank=2 l2=1e-6");
    const shoal_als_model *als = model.learned;
    const char *const users[] = {"1", "4294967297", "9007199254740992", "9007199254740993"};
    CHECK_EQUAL(als->user_count, SHOAL_COUNT(users));
    for (int64_t user = 0; user < SHOAL_COUNT(users); user++)
        CHECK_TEXT(als->users.text[user], users[user]);
    CHECK_EQUAL(als->item_count, 2);
    CHECK_TEXT(als->items.text[0], "007");
    CHECK_TEXT(als->items.text[1], "7");
    CHECK_NEAR(test_score(&model, table, "rmse"), 0, 1e-3);

    const shoal_table *later = read_ratings(test_file("later.csv", "1,7,4\n"), &model);
    CHECK_NEAR(test_score(&model, later, "rmse"), 0, 1e-3);
}

static void new_ids_are_counted_in_a_warning(void **state) {
    (void)state;
    const char *path = test_file("known.csv", "ann,tea,5\nann,rum,1\nbob,tea,3\n");
    const shoal_model model = test_model("als", read_ratings(path, NULL), "");
    const shoal_table *later =
        read_ratings(test_file("new.csv", "cy,gin,3\ndee,gin,3\ndee,ale,3\n"), &model);
    CHECK_EQUAL(test_score(&model, later, "rmse"), 0); /* 3 is the mean */
    CHECK(test_was_warned("3 values unseen in training, such as 'cy'"));
}

static void check_reference_curve(const shoal_table *jester) {
    const shoal_model model = test_model("als", jester, "rank=10 biases=no iterations=20 l2=100");
    const shoal_table *signs = read_ratings(test_real_data("movies/validate.txt"), &model);
    const double *curve = shoal_record_find(&model.history, "training_mse")->values;
    CHECK_NEAR(curve[0], 11.15, 0.02);
    CHECK_NEAR(curve[4], 10.89, 0.02);
    CHECK_NEAR(curve[19], 10.84, 0.02);
    CHECK_NEAR(test_score(&model, signs, "sign_accuracy"), 0.724, 0.002);
}

static void jester_follows_the_reference_curve(void **state) {
    (void)state;
    const shoal_table *table = read_ratings(test_real_data("movies/ratings.csv.gz"), NULL);
    shoal_model model = test_model("als", table, "rank=10 biases=no iterations=0");
    const shoal_table *signs = read_ratings(test_real_data("movies/validate.txt"), &model);
    CHECK_NEAR(pow(test_score(&model, table, "rmse"), 2), 15.66, 0.02);
    CHECK_NEAR(test_score(&model, signs, "sign_accuracy"), 0.717, 0.002);

    check_reference_curve(table);

    model = test_model("als", table, "rank=10 biases=no iterations=20 l2=300");
    CHECK_NEAR(shoal_record_last(&model.history, "training_mse"), 13.19, 0.02);
    CHECK_NEAR(test_score(&model, signs, "sign_accuracy"), 0.729, 0.002);
}

static void jester_as_a_matrix_follows_the_same_curve(void **state) {
    (void)state;
    const shoal_input_request request = {.is_ratings = true, .matrix = true};
    shoal_table matrix;
    CHECK_OK(shoal_read_delimited(test_arena, test_real_data("movies/matrix.csv.gz"), &request,
                                  &matrix));
    check_reference_curve(&matrix);
}

/* The bar is the sign accuracy that the reference reaches with a chosen rank and penalty. */
static void the_defaults_suit_ratings_from_minus_10_to_10(void **state) {
    (void)state;
    const shoal_model model =
        test_model("als", read_ratings(test_real_data("movies/ratings.csv.gz"), NULL), "");
    const shoal_table *signs = read_ratings(test_real_data("movies/validate.txt"), &model);
    CHECK(test_score(&model, signs, "sign_accuracy") >= 0.724);
}

/* The reference is 0.906. An error far below it would mean that held-out ratings had leaked. */
static void movielens_reaches_the_reference_error(void **state) {
    (void)state;
    const shoal_table *table = read_ratings(test_real_data("movielens/ratings.csv"), NULL);
    const char *const cases[] = {"rank=20 l2=15 validate=0.2", "validate=0.2"};
    for (int64_t at = 0; at < SHOAL_COUNT(cases); at++) {
        const shoal_model model = test_model("als", table, cases[at]);
        CHECK_NEAR(shoal_record_last(&model.scores.record, "validation_rmse"), 0.88, 0.026);
    }
}

int main(void) {
    return RUN_TESTS(TEST(ids_stay_distinct_and_as_given), TEST(new_ids_are_counted_in_a_warning),
                     TEST(jester_follows_the_reference_curve),
                     TEST(jester_as_a_matrix_follows_the_same_curve),
                     TEST(the_defaults_suit_ratings_from_minus_10_to_10),
                     TEST(movielens_reaches_the_reference_error));
}
