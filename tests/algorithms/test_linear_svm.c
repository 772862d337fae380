/* The figures for real tables are those of scikit-learn 1.7's SVC and SVR at a tolerance of 1e-9.
 */
#include "algorithms/svm/svm.h"
#include "tests/support/training.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static shoal_model train_table(shoal_arena *arena, const shoal_table *table, const char *options) {
    shoal_model model;
    CHECK_OK(test_train(arena, shoal_find_algorithm("svm"), table,
                        shoal_format(arena, "kernel=linear scale=none %s", options), &model));
    CHECK(!test_was_warned("svm stopped"));
    return model;
}

static shoal_model train(test_data data, const char *options) {
    return train_table(test_arena, test_table(test_arena, data), options);
}

static const shoal_affine *affine_of(shoal_model model) {
    return &((const shoal_svm_model *)model.learned)->affine;
}

static double metric(shoal_model model, const char *name) {
    return shoal_record_last(&model.scores.record, name);
}

static shoal_prediction predict(shoal_model model, test_data data) {
    return test_predict_alone(&model, data);
}

/* Overlapping classes, sorted so that ranks lack some; or numbers. */
static test_data make_data(int64_t rows, int64_t columns, int64_t classes, bool is_sparse) {
    double *values = SHOAL_NEW(test_arena, double, rows *columns);
    double *targets = SHOAL_NEW(test_arena, double, rows);
    double *weights = SHOAL_NEW(test_arena, double, rows);
    unsigned short seed[] = {1, 2, (unsigned short)rows};
    for (int64_t row = 0; row < rows; row++) {
        const int64_t label = row * classes / rows;
        double *x = values + row * columns;
        for (int64_t column = 0; column < columns; column++)
            x[column] = is_sparse && erand48(seed) < 0.9 ? 0 : 2 * erand48(seed) - 1;
        x[label] += 1;
        targets[row] = classes ? (double)label : 3 * x[0] - x[1] + erand48(seed);
        weights[row] = floor(4 * erand48(seed)) / 2;
    }
    return (test_data){
        rows, columns, values, .targets = targets, .weights = weights, .is_sparse = is_sparse};
}

/* From `coefficients` and `intercept` alone, at a cost of 1 and an epsilon of 0.1. */
static double objective_of(const shoal_affine *affine, test_data data, bool is_numbers) {
    double sum = 0;
    for (int64_t column = 0; column < data.columns; column++)
        sum += affine->coefficients[column] * affine->coefficients[column] / 2;
    for (int64_t row = 0; row < data.rows; row++) {
        double value = affine->intercept[0];
        for (int64_t column = 0; column < data.columns; column++)
            value += affine->coefficients[column] * data.values[row * data.columns + column];
        const double target = data.targets[row];
        sum += data.weights[row] *
               fmax(0, is_numbers ? fabs(target - value) - 0.1 : 1 - (2 * target - 1) * value);
    }
    return sum;
}

static void it_agrees_with_the_kernel_solver(void **state) {
    (void)state;
    for (int form = 0; form < 8; form++) {
        const int64_t classes = (const int64_t[]){0, 2, 4, 9}[form / 2];
        const test_data data = make_data(200, form % 2 ? 90 : 11, classes, form % 2);
        const shoal_model model = train(data, "");
        const shoal_prediction own = predict(model, data);
        const shoal_prediction other =
            predict(train(data, "kernel=polynomial degree=1 gamma=1"), data);
        int64_t differing = 0;
        for (int64_t row = 0; row < data.rows; row++)
            differing += classes == 0   ? fabs(own.numbers[row] - other.numbers[row]) > 0.02
                         : classes == 2 ? fabs(own.decision[row] - other.decision[row]) > 0.02
                                        : own.labels[row] != other.labels[row];
        CHECK_EQUAL(differing, 0);
        if (classes <= 2)
            CHECK_NEAR(objective_of(affine_of(model), data, !classes), metric(model, "objective"),
                       1e-8);
    }
}

static void ranks_change_no_bit(void **state) {
    (void)state;
    const test_data tables[] = {make_data(700, 13, 3, false),  make_data(300, 20, 0, true),
                                make_data(300, 400, 3, true),  make_data(3, 2, 2, false),
                                make_data(400, 21, 20, false), make_data(300, 90, 9, true)};
    for (int i = 0; i < SHOAL_COUNT(tables); i++) {
        shoal_arena *alone = test_arena_alone();
        const shoal_affine *one = affine_of(train_table(alone, test_table(alone, tables[i]), ""));
        const shoal_affine *all = affine_of(train(tables[i], ""));
        const size_t bytes = (size_t)one->outputs * sizeof(double);
        CHECK(!memcmp(one->slopes, all->slopes, bytes * (size_t)one->columns));
        CHECK(!memcmp(one->level, all->level, bytes));
    }
}

/* Rows 4 apart have a slope of 1/2, or 4 x cost if that is less. The boundary is midway. */
static void two_rows_have_a_closed_form(void **state) {
    (void)state;
    for (int is_sparse = 0; is_sparse < 2; is_sparse++) {
        const double shift = is_sparse ? 10 : 1e9;
        const test_data data = {2, 1, (const double[]){shift, shift + 4},
                                .targets = (const double[]){0, 1}, .is_sparse = is_sparse};
        CHECK_NEAR(affine_of(train(data, "cost=1e6"))->coefficients[0], 0.5, 1e-6);
        const shoal_model soft = train(data, "cost=0.01");
        CHECK_NEAR(affine_of(soft)->coefficients[0], 0.04, 1e-6);
        CHECK_NEAR(predict(soft, data).decision[0], -0.08, 1e-5);
    }
}

/* The flattest line within 1/2 of (100, 0) and (104, 9) is 2 x - 199.5. */
static void coefficients_are_in_the_inputs_units(void **state) {
    (void)state;
    const test_data data = {2, 1, (const double[]){100, 104}, .targets = (const double[]){0, 9}};
    const shoal_affine *affine =
        affine_of(train(data, "task=regress scale=standard cost=100 epsilon=0.5"));
    CHECK_NEAR(affine->coefficients[0], 2, 1e-5);
    CHECK_NEAR(affine->intercept[0], -199.5, 1e-3);
}

static void tables_with_nothing_to_learn_are_fine(void **state) {
    (void)state;
    for (int is_sparse = 0; is_sparse < 2; is_sparse++) {
        test_data data = {4, 1, (const double[4]){0}, .targets = (const double[]){0, 1, 1, 1},
                          .is_sparse = is_sparse};
        CHECK_NEAR(predict(train(data, ""), data).decision[0], 1, 1e-6);
        CHECK_NEAR(predict(train(data, "balance=yes"), data).decision[0], 0, 1e-6);
        CHECK_NEAR(predict(train(data, "task=regress epsilon=2"), data).numbers[0], 0.5, 1e-9);
    }
}

static void a_class_without_weight_is_never_predicted(void **state) {
    (void)state;
    const test_data data = {3, 1, (const double[]){0, 1, 9}, .targets = (const double[]){0, 1, 5},
                            .weights = (const double[]){1, 0, 1}};
    const shoal_prediction all = predict(train(data, ""), data);
    CHECK(all.labels[0] == 0 && all.labels[1] == 0 && all.labels[2] == 2);
}

static test_data rescaled(test_data data, double even, double odd) {
    double *values = SHOAL_NEW(test_arena, double, data.rows *data.columns);
    for (int64_t i = 0; i < data.rows * data.columns; i++)
        values[i] = data.values[i] * (i % 2 ? odd : even);
    data.values = values;
    return data;
}

static void large_and_mixed_scales_converge(void **state) {
    (void)state;
    for (int is_sparse = 0; is_sparse < 2; is_sparse++) {
        const test_data data = make_data(200, 6, 2, is_sparse);
        CHECK(metric(train(rescaled(data, 1e4, 1e4), ""), "duality_gap") < 1e-3);
        CHECK(metric(train(rescaled(data, 0.01, 1e6), ""), "duality_gap") < 1e-3);
    }
}

static void overflow_and_damage_are_refused(void **state) {
    (void)state;
    const test_data data = make_data(50, 200, 2, true);
    shoal_model model;
    CHECK_FAILS(test_train(test_arena, shoal_find_algorithm("svm"),
                           test_table(test_arena, rescaled(data, 1e200, 1)),
                           "kernel=linear scale=none gamma=1", &model),
                "overflowed");
    shoal_svm_model *damaged = train(data, "").learned;
    const shoal_table table = {.columns = 200, .target.categories.count = 2};
    CHECK_OK(shoal_check_svm(test_arena, &table, damaged));
    damaged->affine.outputs = 0;
    CHECK_FAILS(shoal_check_svm(test_arena, &table, damaged), "coefficients");
}

static void heart_has_the_known_optima(void **state) {
    (void)state;
    const shoal_table table = *test_real_table("libsvm/heart_scale", NULL);
    CHECK_NEAR(metric(train_table(test_arena, &table, ""), "objective"), 92.47337, 1e-4);
    CHECK_NEAR(metric(train_table(test_arena, &table, "task=regress"), "objective"), 109.34434,
               1e-4);
}

static void a9a_is_as_accurate(void **state) {
    (void)state;
    const shoal_table table = *test_real_table("libsvm/a9a.txt", NULL),
                      held = *test_real_table("libsvm/a9a.t", NULL);
    const shoal_model model = train_table(test_arena, &table, "");
    shoal_scores scores = {0};
    CHECK_OK(shoal_evaluate(test_arena, &model, &held, &scores));
    CHECK_NEAR(shoal_record_last(&scores.record, "accuracy"), 0.849, 0.001);
}

static void unscaled_spambase_converges(void **state) {
    (void)state;
    const shoal_table table =
        *test_read(SHOAL_SHIPPED_DATA "/spambase.csv", (shoal_input_request){.target = "type"});
    CHECK(metric(train_table(test_arena, &table, ""), "duality_gap") < 3e-5);
}

int main(void) {
    return RUN_TESTS(TEST(it_agrees_with_the_kernel_solver), TEST(ranks_change_no_bit),
                     TEST(two_rows_have_a_closed_form), TEST(coefficients_are_in_the_inputs_units),
                     TEST(tables_with_nothing_to_learn_are_fine),
                     TEST(a_class_without_weight_is_never_predicted),
                     TEST(large_and_mixed_scales_converge), TEST(overflow_and_damage_are_refused),
                     TEST(heart_has_the_known_optima), TEST(a9a_is_as_accurate),
                     TEST(unscaled_spambase_converges));
}
