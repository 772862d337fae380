#include "algorithms/trees/model/ensemble.h"
#include "algorithms/votes.h"
#include "mpi/random.h"
#include "tests/support/training.h"

#include <math.h>

enum { ROWS = 120, ROUNDS = 12, MOST_CLASSES = 4 };

static const shoal_series *history_of(const shoal_model *model, const char *name) {
    const shoal_series *series = shoal_record_find(&model->history, name);
    CHECK(series != NULL);
    return series;
}

/* One rising column, so that a stump is a place to cut the rows. */
static test_data noisy_slope(int classes) {
    double *x = SHOAL_NEW(test_arena, double, 3 * (int64_t)ROWS), *y = x + ROWS,
           *weights = y + ROWS;
    shoal_random random = shoal_random_stream(3, 0, 0);
    for (int row = 0; row < ROWS; row++) {
        x[row] = row;
        y[row] = (double)row / ROWS + 0.15 * shoal_random_normal(&random);
        if (classes)
            y[row] = fmin(fmax(floor(y[row] * classes), 0), classes - 1);
        weights[row] = 0.5 + shoal_random_uniform(&random);
    }
    return (test_data){.rows = ROWS, .columns = 1, .values = x, .targets = y, .weights = weights};
}

/* Writes what some rows are taken for, and gives the greater the purer they are. */
static double judge_side(const double *y, const double *weights, int classes, int first, int end,
                         double *said) {
    double sums[MOST_CLASSES] = {0}, weight = 0, squares = 0;
    for (int row = first; row < end; row++) {
        sums[classes ? (int)y[row] : 0] += weights[row] * (classes ? 1 : y[row]);
        weight += weights[row];
    }
    for (int i = 0; i < MOST_CLASSES; i++)
        squares += sums[i] * sums[i];
    for (int row = first; row < end; row++)
        said[row] = classes ? shoal_likeliest_class(sums, classes) : sums[0] / weight;
    return squares / weight;
}

static double judge_cut(const double *y, const double *weights, int classes, int cut,
                        double *said) {
    return judge_side(y, weights, classes, 0, cut, said) +
           judge_side(y, weights, classes, cut, ROWS, said);
}

/* One round as the papers have it. Gives alpha. */
static double boost_plainly(const double *y, double *weights, int classes, double rate,
                            double *said) {
    int best = 1;
    for (int cut = 2; cut < ROWS; cut++)
        if (judge_cut(y, weights, classes, cut, said) > judge_cut(y, weights, classes, best, said))
            best = cut;
    judge_cut(y, weights, classes, best, said);
    double losses[ROWS], largest = 0, error = 0, total = 0;
    for (int row = 0; row < ROWS; row++) {
        losses[row] = classes ? said[row] != y[row] : fabs(said[row] - y[row]);
        largest = fmax(largest, losses[row]);
        error += weights[row] * losses[row];
        total += weights[row];
    }
    error /= largest * total;
    const double alpha = rate * (log((1 - error) / error) + (classes ? log(classes - 1) : 0));
    for (int row = 0; row < ROWS; row++)
        weights[row] *= exp(alpha * losses[row] / largest);
    return alpha;
}

/* The weighted median, or the probability of class 0. */
static double verdict(double said[ROUNDS][ROWS], const double *alphas, int classes, int row) {
    double votes[MOST_CLASSES] = {0}, median = HUGE_VAL, total = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double lead = 0;
        for (int other = 0; other < ROUNDS; other++)
            lead += said[other][row] <= said[round][row] ? alphas[other] : -alphas[other];
        median = lead >= 0 ? fmin(median, said[round][row]) : median;
        votes[classes ? (int)said[round][row] : 0] += alphas[round];
    }
    for (int label = 0; label < classes; label++)
        total += exp(votes[label]);
    return classes ? exp(votes[0]) / total : median;
}

static void rounds_follow_the_papers(void **state) {
    (void)state;
    for (int classes = 0; classes <= MOST_CLASSES; classes += 2) {
        const test_data data = noisy_slope(classes);
        const shoal_table *table = test_table(test_arena, data);
        const shoal_model model = test_model("adaboost", table, "rounds=12 rate=0.5");
        double weights[ROWS], said[ROUNDS][ROWS], alphas[ROUNDS];
        memcpy(weights, data.weights, sizeof weights);
        CHECK_EQUAL(history_of(&model, "alpha")->count, ROUNDS);
        for (int round = 0; round < ROUNDS; round++) {
            alphas[round] = boost_plainly(data.targets, weights, classes, 0.5, said[round]);
            CHECK_NEAR(history_of(&model, "alpha")->values[round], alphas[round], 1e-5);
        }
        shoal_prediction got;
        CHECK_OK(shoal_predict(test_arena, &model, table, &got));
        int64_t wrong = 0;
        for (int64_t row = 0; row < table->rows.local; row++)
            wrong += fabs((classes ? got.probability[row * classes] : got.numbers[row]) -
                          verdict(said, alphas, classes, (int)(table->rows.first + row))) > 1e-5;
        CHECK_EQUAL(wrong, 0);
    }
}

static void the_history_scores_each_shorter_model(void **state) {
    (void)state;
    for (int classes = 0; classes <= 3; classes += 3) {
        const shoal_table *table = test_table(test_arena, noisy_slope(classes));
        const shoal_algorithm *adaboost = shoal_find_algorithm("adaboost");
        shoal_lesson lesson =
            test_lesson(test_arena, adaboost, table, "rounds=40 depth=2 rate=0.3");
        lesson.validation = table;
        shoal_model whole;
        CHECK_OK(shoal_train(test_arena, &lesson, &whole));
        const char *names[] = {classes ? "accuracy" : "rmse", classes ? "log_loss" : "mae"};
        for (int rounds = 1; rounds <= history_of(&whole, "alpha")->count; rounds += 6) {
            const shoal_model part = test_model(
                "adaboost", table, shoal_format(test_arena, "rounds=%d depth=2 rate=0.3", rounds));
            for (int i = 0; i < 2; i++)
                CHECK_NEAR(history_of(&whole, shoal_format(test_arena, "validation_%s", names[i]))
                               ->values[rounds - 1],
                           test_score(&part, table, names[i]), 1e-12);
            const double own = history_of(&whole, classes ? "training_error" : "training_rmse")
                                   ->values[rounds - 1];
            CHECK_NEAR(classes ? 1 - own : own, test_score(&part, table, names[0]), 1e-12);
        }
    }
}

static void a_perfect_tree_is_the_last(void **state) {
    (void)state;
    const double targets[][4] = {{0, 0, 1, 1}, {0.1, 0.1, 0.7, 0.7}, {0.1, 0.1, 0.1, 0.1}};
    for (int i = 0; i < 3; i++) {
        const shoal_table *table = test_table(
            test_arena, (test_data){4, 1, (const double[]){1, 2, 3, 4}, .targets = targets[i]});
        const shoal_model model = test_model("adaboost", table, "");
        CHECK_EQUAL(history_of(&model, "alpha")->count, 1);
        CHECK_NEAR(history_of(&model, "alpha")->values[0], log(1e10), 1e-6);
        CHECK_NEAR(test_score(&model, table, i ? "rmse" : "log_loss"), 0, 1e-9);
    }
}

static void a_useless_first_tree_gets_a_warning(void **state) {
    (void)state;
    const shoal_table *table =
        test_table(test_arena, (test_data){4, 2, (const double[]){0, 0, 0, 1, 1, 0, 1, 1},
                                           .targets = (const double[]){0, 1, 1, 0}});
    shoal_model model = test_model("adaboost", table, "");
    CHECK(test_was_warned("too weak"));
    CHECK_NEAR(test_score(&model, table, "log_loss"), log(2), 1e-12);
    model = test_model("adaboost", table, "depth=2");
    CHECK_EQUAL(test_score(&model, table, "accuracy"), 1);
}

static void any_rate_stays_finite(void **state) {
    (void)state;
    const char *const rates[] = {"1e-300", "3", "1000", "1e308"};
    for (int i = 0; i < 8; i++) {
        const shoal_table *table = test_table(test_arena, noisy_slope(i % 2 * 3));
        const shoal_model model = test_model(
            "adaboost", table, shoal_format(test_arena, "rounds=60 rate=%s", rates[i / 2]));
        int64_t wrong = !isfinite(test_score(&model, table, i % 2 ? "log_loss" : "rmse"));
        for (const shoal_series *series = model.history.first; series; series = series->next)
            for (int64_t round = 0; round < series->count; round++)
                wrong += !isfinite(series->values[round]);
        CHECK_EQUAL(wrong, 0);
        CHECK_EQUAL(((const shoal_ensemble *)model.learned)->importance[0], 1);
    }
}

static void near_unique_categories_are_not_learned_by_heart(void **state) {
    (void)state;
    test_data data = noisy_slope(2);
    double values[ROWS][2];
    for (int row = 0; row < ROWS; row++)
        values[row][0] = values[row][1] = row;
    data.columns = 2;
    data.values = *values;
    data.categories = (const int64_t[]){ROWS, 0};
    const shoal_model model = test_model("adaboost", test_table(test_arena, data), "rounds=5");
    CHECK_EQUAL(((const shoal_ensemble *)model.learned)->importance[1], 1);
}

int main(void) {
    return RUN_TESTS(TEST(rounds_follow_the_papers), TEST(the_history_scores_each_shorter_model),
                     TEST(a_perfect_tree_is_the_last), TEST(a_useless_first_tree_gets_a_warning),
                     TEST(any_rate_stays_finite),
                     TEST(near_unique_categories_are_not_learned_by_heart));
}
