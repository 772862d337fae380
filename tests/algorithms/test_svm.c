#include "algorithms/svm/svm.h"
#include "tests/support/training.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static shoal_model train_in(shoal_arena *arena, test_data data, const char *options) {
    return test_model_in(arena, "svm", data, shoal_format(arena, "scale=none %s", options));
}

typedef struct shape {
    int64_t rows, columns, classes; /* no classes for numbers */
    double shift, apart;            /* added to every cell, and to those of every other row */
    bool is_sparse, is_weighted;
    const char *options;
    double cost, epsilon;
} shape;

/* Overlapping classes, sorted so that ranks lack some. */
static test_data make_data(shape s) {
    double *values = SHOAL_NEW(test_arena, double, s.rows *s.columns);
    double *targets = SHOAL_NEW(test_arena, double, s.rows);
    double *weights = SHOAL_NEW(test_arena, double, s.rows);
    unsigned short seed[] = {1, 2, (unsigned short)s.rows};
    for (int64_t row = 0; row < s.rows; row++) {
        const int64_t label = row * s.classes / s.rows;
        double *x = values + row * s.columns;
        for (int64_t column = 0; column < s.columns; column++)
            x[column] = s.is_sparse && erand48(seed) < 0.7 ? 0 : 2 * erand48(seed) - 1;
        x[label % s.columns] += 1;
        targets[row] = s.classes ? (double)label : sin(3 * x[0]) + x[1] + erand48(seed) / 4;
        weights[row] = floor(4 * erand48(seed)) / 2;
        for (int64_t column = 0; column < s.columns; column++)
            x[column] += s.shift + s.apart * (double)(row % 2);
    }
    return (test_data){s.rows,
                       s.columns,
                       values,
                       .targets = targets,
                       .weights = s.is_weighted ? weights : NULL,
                       .is_sparse = s.is_sparse};
}

static double kernel(const shoal_svm_model *model, const double *x, const double *y) {
    double square = 0, product = 0;
    for (int64_t i = 0; i < model->columns; i++) {
        square += (x[i] - y[i]) * (x[i] - y[i]);
        product += (x[i] - model->affine.origin[i]) * (y[i] - model->affine.origin[i]);
    }
    return model->kernel == SHOAL_RBF
               ? exp(-model->gamma * square)
               : pow(model->gamma * product + model->offset, (double)model->degree);
}

/* The Karush-Kuhn-Tucker conditions of one machine in float64, and for a single machine its
 * predictions. The ranks share the rows. */
static void check_machine(shape s, test_data data, const shoal_svm_model *model, int64_t earlier,
                          int64_t later, const double *predicted) {
    const int64_t machine = later * (later - 1) / 2 + earlier;
    double *own = SHOAL_NEW(test_arena, double, s.rows);
    double total = 0, worst = 0, furthest = 0;
    for (int64_t term = 0; term < model->terms; term++)
        if (model->term_machines[term] == machine)
            total += own[model->support_rows[model->term_vectors[term]]] =
                model->term_coefficients[term];
    int64_t infeasible = 0;
    for (int64_t row = test_world->rank; row < s.rows; row += test_world->size) {
        const double target = data.targets[row];
        const double bound = s.cost * (data.weights ? data.weights[row] : 1);
        const double least = !s.classes || target == (double)earlier ? -bound : 0;
        const double most = !s.classes || target == (double)later ? bound : 0;
        infeasible += own[row] < least || own[row] > most;
        double value = model->intercepts[machine];
        for (int64_t other = 0; other < s.rows; other++)
            if (own[other] != 0)
                value += own[other] * kernel(model, data.values + row * s.columns,
                                             data.values + other * s.columns);
        const double error = (!s.classes ? target : target == (double)later ? 1 : -1) - value;
        if (own[row] < most)
            worst = fmax(worst, error - (own[row] < 0 ? -s.epsilon : s.epsilon));
        if (own[row] > least)
            worst = fmax(worst, -error - (own[row] > 0 ? -s.epsilon : s.epsilon));
        furthest = predicted ? fmax(furthest, fabs(predicted[row] - value)) : 0;
    }
    CHECK_EQUAL(infeasible, 0);
    CHECK_NEAR(total, 0, 1e-10);
    CHECK_NEAR(worst, 0, 6e-4); /* half the tolerance on each side of the intercept */
    CHECK_NEAR(furthest, 0, 2e-4);
}

static void the_optimality_conditions_hold(void **state) {
    (void)state;
    const shape shapes[] = {
        {2500, 2, 2, .options = "gamma=1", .cost = 1},
        {400, 70, 4, .is_weighted = true, .options = "", .cost = 10},
        {700, 3, 0, .is_weighted = true, .options = "gamma=1", .cost = 3, .epsilon = 0.05},
        {300, 3, 0, .options = "kernel=polynomial degree=2 offset=1", .cost = 1},
        {300, 5, 3, .options = "kernel=polynomial gamma=0.5", .cost = 1},
        {300, 4, 2, .shift = 1e9, .options = "gamma=0.5", .cost = 1},
        {300, 4, 2, .apart = 30, .options = "gamma=0.5", .cost = 1},
        {300, 4, 2, .apart = 1e9, .options = "gamma=0.5", .cost = 1},
        {300, 4, 2, .apart = 99, .options = "gamma=1", .cost = 1}, /* only some rows are remote */
        {200, 4, 2, .apart = 1e40, .options = "gamma=1e-80", .cost = 1},
        {500, 30, 2, .is_sparse = true, .options = "", .cost = 2},
        {300, 30, 3, .is_sparse = true, .options = "kernel=polynomial offset=1", .cost = 1},
        {200, 6, 2, .apart = 1e9, .is_sparse = true, .options = "gamma=0.5", .cost = 1},
    };
    for (const shape *s = shapes; s < shapes + SHOAL_COUNT(shapes); s++) {
        const test_data data = make_data(*s);
        const shoal_model model = train_in(
            test_arena, data,
            shoal_format(test_arena, "cost=%g epsilon=%g %s", s->cost, s->epsilon, s->options));
        const shoal_prediction all = test_predict_alone(&model, data);
        const double *predicted = s->classes == 2 ? all.decision : all.numbers;
        for (int64_t later = 1; later < shoal_max(2, s->classes); later++)
            for (int64_t earlier = 0; earlier < later; earlier++)
                check_machine(*s, data, model.learned, earlier, later, predicted);
    }
}

static void neither_cache_nor_ranks_change_a_bit(void **state) {
    (void)state;
    const shape shapes[] = {{900, 60, 3, .options = "cost=5"},
                            {700, 20, 2, .is_sparse = true, .options = "cost=5"},
                            {5000, 2, 2, .options = "gamma=1"}};
    for (const shape *s = shapes; s < shapes + SHOAL_COUNT(shapes); s++) {
        const test_data data = make_data(*s);
        const shoal_svm_model *expected =
            train_in(test_arena_alone(), data, shoal_format(test_arena, "cache=0 %s", s->options))
                .learned;
        for (int cache = 1; cache <= 8; cache *= 8) {
            const shoal_svm_model *model =
                train_in(test_arena, data,
                         shoal_format(test_arena, "cache=%g %s", 0.6 * cache, s->options))
                    .learned;
            CHECK_EQUAL(model->terms, expected->terms);
            CHECK(!memcmp(model->term_coefficients, expected->term_coefficients,
                          (size_t)model->terms * sizeof(double)));
        }
    }
}

/* Two rows have coefficients of 1 / (1 - K), unless the cost is less. */
static void two_rows_have_a_closed_form(void **state) {
    (void)state;
    const test_data data = {2, 1, .floats = (const float[]){1e6F, 1e6F + 0.25F},
                            .targets = (const double[]){0, 1}};
    const shoal_svm_model *model = train_in(test_arena, data, "gamma=16 cost=9").learned;
    CHECK_NEAR(model->term_coefficients[1], 1 / (1 - exp(-1)), 1e-5);
    CHECK_NEAR(model->intercepts[0], 0, 1e-6);
    CHECK_EQUAL(model->support_vectors[1], 1e6 + 0.25);
    model = train_in(test_arena, data, "cost=0.5").learned;
    CHECK_EQUAL(model->term_coefficients[0], -0.5);
    CHECK_NEAR(model->gamma, 64, 1e-9);
}

static void a_wide_tube_needs_no_support_vectors(void **state) {
    (void)state;
    for (int is_sparse = 0; is_sparse < 2; is_sparse++) {
        const test_data data = {3, 1, (const double[]){0, 1, 2},
                                .targets = (const double[]){4.5, 5.5, 5}, .is_sparse = is_sparse};
        const shoal_model model = train_in(test_arena, data, "epsilon=1");
        CHECK_EQUAL(((const shoal_svm_model *)model.learned)->vectors, 0);
        CHECK_EQUAL(test_predict_alone(&model, data).numbers[0], 5);
    }
}

/* The default cost and epsilon follow the target, which scales the solution. */
static void small_targets_are_fitted_as_closely(void **state) {
    (void)state;
    test_data data = make_data((shape){.rows = 100, .columns = 2});
    const shoal_model usual = train_in(test_arena, data, "");
    double small[100];
    for (int row = 0; row < 100; row++)
        small[row] = data.targets[row] * 1e-6;
    data.targets = small;
    const shoal_model model = train_in(test_arena, data, "");
    const double *expected = test_predict_alone(&usual, data).numbers,
                 *found = test_predict_alone(&model, data).numbers;
    for (int row = 0; row < 100; row++)
        CHECK_NEAR(found[row] * 1e6, expected[row], 0.01);
    CHECK(!test_was_warned("svm"));
}

static void a_useless_optimum_gets_a_warning(void **state) {
    (void)state;
    const test_data data = {3, 1, (const double[]){0, 1, 2},
                            .targets = (const double[]){1e5 + 0.5, 2e5, 4e5}};
    train_in(test_arena, data, "cost=1e6");
    CHECK(!test_was_warned("svm"));
    train_in(test_arena, data, "cost=1");
    CHECK(test_was_warned("cannot follow"));
    train_in(test_arena, data, "epsilon=2e5");
    CHECK(test_was_warned("within --epsilon"));
    CHECK(!test_was_warned("rounding"));
    train_in(test_arena, make_data((shape){50, 2, 2, .shift = 0}), "gamma=1e-7 cost=1e7");
    CHECK(test_was_warned("rounding"));
}

static void a_constant_column_gives_the_heavier_class(void **state) {
    (void)state;
    double targets[100] = {0};
    for (int row = 10; row < 100; row++)
        targets[row] = 1;
    const test_data data = {100, 1, (const double[100]){0}, .targets = targets};
    const shoal_model model = train_in(test_arena, data, "");
    CHECK_NEAR(test_predict_alone(&model, data).decision[0], 1, 1e-3);
    const shoal_model balanced = train_in(test_arena, data, "balance=yes");
    CHECK(fabs(test_predict_alone(&balanced, data).decision[0]) <= 1 + 1e-3);
}

static void a_class_without_weight_is_never_predicted(void **state) {
    (void)state;
    const test_data data = {3, 1, (const double[]){0, 1, 9}, .targets = (const double[]){0, 1, 5},
                            .weights = (const double[]){1, 0, 1}};
    const shoal_model model = train_in(test_arena, data, "");
    const shoal_prediction all =
        test_predict_alone(&model, (test_data){3, 1, .values = data.values});
    CHECK(all.labels[0] == 0 && all.labels[1] == 0 && all.labels[2] == 2);
    CHECK(all.decisions == 3 && all.decision_names->count == 3);
    CHECK_NEAR(all.decision[0], 2, 1.0 / 3);
}

static void queries_may_be_far_away_or_of_the_other_form(void **state) {
    (void)state;
    for (int is_sparse = 0; is_sparse < 2; is_sparse++) {
        test_data data = make_data((shape){100, 3, 2, .is_sparse = is_sparse});
        const shoal_model model = train_in(test_arena, data, "");
        const double expected = test_predict_alone(&model, data).decision[7];
        data.is_sparse = !is_sparse;
        CHECK_NEAR(test_predict_alone(&model, data).decision[7], expected, 1e-6);
        const test_data far = {1, 3, .values = (const double[]){1e100, -1e100, 1e39}};
        CHECK_NEAR(test_predict_alone(&model, far).decision[0],
                   ((const shoal_svm_model *)model.learned)->intercepts[0], 1e-9);
    }
}

static void an_overflowing_kernel_is_refused(void **state) {
    (void)state;
    const test_data data = make_data((shape){50, 2, 2, .shift = 1e9});
    shoal_model model;
    CHECK_FAILS(test_train(test_arena, shoal_find_algorithm("svm"), test_table(test_arena, data),
                           "scale=none kernel=polynomial gamma=1", &model),
                "overflowed");
}

static void a_damaged_model_is_refused(void **state) {
    (void)state;
    const test_data data = make_data((shape){40, 4, 2, .is_sparse = true});
    const shoal_svm_model *sound = train_in(test_arena, data, "").learned;
    const shoal_table table = {.columns = 4, .target.categories.count = 2};
    shoal_svm_model damaged[] = {*sound, *sound, *sound, *sound, *sound, *sound};
    damaged[0].kernel = 3;
    damaged[1].machines = 2;
    damaged[2].columns = 1;
    damaged[3].sparse_cells--;
    damaged[4].sparse_bounds = 0;
    damaged[5].term_machines = sound->term_vectors;
    const char *const words[] = {"kernel", "intercepts", "vectors", "vectors", "vectors", "term"};
    for (int i = 0; i < SHOAL_COUNT(damaged); i++)
        CHECK_FAILS(shoal_check_svm(test_arena, &table, &damaged[i]), words[i]);
}

int main(void) {
    return RUN_TESTS(
        TEST(the_optimality_conditions_hold), TEST(neither_cache_nor_ranks_change_a_bit),
        TEST(two_rows_have_a_closed_form), TEST(a_wide_tube_needs_no_support_vectors),
        TEST(small_targets_are_fitted_as_closely), TEST(a_useless_optimum_gets_a_warning),
        TEST(a_constant_column_gives_the_heavier_class),
        TEST(a_class_without_weight_is_never_predicted),
        TEST(queries_may_be_far_away_or_of_the_other_form), TEST(an_overflowing_kernel_is_refused),
        TEST(a_damaged_model_is_refused));
}
