/* Every algorithm's `sweep` must give the bits that `fit` and then `predict` give. */
#include "mpi/random.h"
#include "tests/support/specimens.h"

#include <string.h>

enum { MOST_CANDIDATES = 64 };

/* Out of order, and with a repeat. */
static const struct {
    const char *name, *values;
} grids[] = {{"depth", "3|none|1|6"}, {"prune", "0.004|0"},    {"trees", "3|1"},
             {"rounds", "4|1|7|4"},   {"neighbors", "6|1|20"}, {"vote", "uniform|distance"},
             {"cost", "3|0.1|auto"},  {"epsilon", "auto|0.5"}};

/* Each is tried on the algorithms that have its option. */
static const struct {
    const char *name, *value;
} variants[] = {{"bins", "exact"},    {"min-leaf", "4"},        {"metric", "cosine"},
                {"kernel", "linear"}, {"kernel", "polynomial"}, {"sample-rows", "0.5"}};

typedef struct trial {
    const test_specimen *specimen;
    shoal_fitting fitting;
    shoal_sweep sweep;
    void *settings[MOST_CANDIDATES];
    int takes[MOST_CANDIDATES];
    int64_t differences;
} trial;

static void *copy_of(const shoal_algorithm *algorithm, const void *settings) {
    return memcpy(shoal_new_settings(test_arena, algorithm), settings, algorithm->settings_bytes);
}

static const char *values_of(const char *name) {
    for (int i = 0; i < SHOAL_COUNT(grids); i++)
        if (strcmp(grids[i].name, name) == 0)
            return grids[i].values;
    test_check(false, __FILE__, __LINE__, "no values to sweep --%s over", name);
    return "1";
}

static void list_candidates(trial *self) {
    const shoal_algorithm *algorithm = self->specimen->algorithm;
    int64_t count = 1;
    self->settings[0] = self->fitting.settings;
    for (char *names = strdupa(algorithm->swept), *name; (name = strsep(&names, "|"));) {
        const int64_t before = count;
        count = 0;
        for (char *values = strdupa(values_of(name)), *value; (value = strsep(&values, "|"));)
            for (int64_t i = 0; i < before; i++, count++) {
                self->settings[count] = copy_of(algorithm, self->settings[i]);
                shoal_set_option(test_arena, shoal_find_option(algorithm->options, name), value,
                                 self->settings[count]);
            }
    }
    self->sweep.count = count;
    self->sweep.settings = self->settings;
}

static bool differ(const void *a, const void *b, int64_t count, size_t size) {
    return !a != !b || (a && memcmp(a, b, (size_t)count * size) != 0);
}

static shoal_status compare(shoal_arena *arena, trial *self, const void *model,
                            const shoal_table *table, const shoal_prediction *got) {
    shoal_prediction it = {0};
    TRY(self->specimen->algorithm->predict(arena, model, table, &it));
    const int64_t rows = table->rows.local, classes = table->target.categories.count;
    self->differences += differ(it.labels, got->labels, rows, sizeof(int32_t)) ||
                         differ(it.numbers, got->numbers, rows, sizeof(double)) ||
                         differ(it.probability, got->probability, rows * classes, sizeof(double)) ||
                         it.decisions != got->decisions ||
                         differ(it.decision, got->decision, rows * it.decisions, sizeof(double));
    return SHOAL_OK;
}

static shoal_status take(void *context, int64_t candidate, const shoal_prediction *training,
                         const shoal_prediction *validation) {
    SHOAL_SCRATCH(scratch, test_world);
    trial *self = context;
    const shoal_algorithm *algorithm = self->specimen->algorithm;
    shoal_fitting alone = self->fitting;
    alone.arena = scratch;
    alone.history = alone.metrics = (shoal_record){.arena = scratch};
    alone.settings = copy_of(algorithm, self->settings[candidate]);
    alone.validation = NULL;
    void *model = shoal_allocate(scratch, 1, algorithm->model_bytes);
    self->takes[candidate]++;
    TRY(algorithm->fit(&alone, model));
    TRY(compare(scratch, self, model, self->fitting.table, training));
    return compare(scratch, self, model, self->fitting.validation, validation);
}

static const test_specimen *current;

/* Stands in for `fit`, and so gets tables that are encoded as in any training. */
static shoal_status sweep_and_fit(shoal_fitting *fitting, void *model) {
    fitting->algorithm = current->algorithm;
    trial self = {current, *fitting, .sweep = {.take = take, .context = &self}};
    list_candidates(&self);
    shoal_fitting swept = *fitting;
    TRY(current->algorithm->sweep(&swept, &self.sweep));
    for (int64_t i = 0; i < self.sweep.count; i++)
        self.differences += self.takes[i] != 1;
    CHECK_SPECIMEN(current, self.differences == 0, "the sweep");
    return current->algorithm->fit(fitting, model);
}

static void check_sweep(test_specimen specimen, const shoal_table *table, const char *more) {
    shoal_algorithm watched = *specimen.algorithm;
    watched.fit = sweep_and_fit;
    specimen.options = shoal_format(test_arena, "%s validate=0.3 %s", specimen.options, more);
    current = &specimen;
    shoal_model model;
    CHECK_OK(test_train(test_arena, &watched, table, specimen.options, &model));
    current = NULL;
}

static void sweeps_equal_separate_fits(void **state) {
    (void)state;
    for (test_specimen specimen = {0}; test_next_specimen(&specimen);) {
        CHECK(!specimen.algorithm->sweep == !specimen.algorithm->swept);
        if (specimen.algorithm->sweep)
            check_sweep(specimen, test_specimen_table(test_arena, &specimen), "");
    }
}

static void they_do_with_other_options(void **state) {
    (void)state;
    for (test_specimen specimen = {0}; test_next_specimen(&specimen);)
        for (int i = 0; i < SHOAL_COUNT(variants); i++) {
            const shoal_option *option =
                shoal_find_option(specimen.algorithm->options, variants[i].name);
            if (specimen.algorithm->sweep && specimen.form == TEST_WEIGHTED && option &&
                (option->words || strcmp(variants[i].value, "exact") != 0))
                check_sweep(specimen, test_specimen_table(test_arena, &specimen),
                            shoal_format(test_arena, "%s=%s", variants[i].name, variants[i].value));
        }
}

/* Few distinct values, so that distances and gains tie. */
static const shoal_table *counts(const test_specimen *specimen, int64_t rows, int64_t columns,
                                 bool is_sparse) {
    double *values = SHOAL_NEW(test_arena, double, rows *columns);
    double *targets = SHOAL_NEW(test_arena, double, rows);
    double *weights = SHOAL_NEW(test_arena, double, rows);
    shoal_random random = shoal_random_stream(1, SHOAL_FOR_GENERATING, 0);
    for (int64_t row = 0; row < rows; row++) {
        double *own = values + row * columns;
        for (int column = 0; column < columns; column++)
            own[column] = (double)shoal_max(shoal_random_below(&random, 12) - 9, 0);
        const double number = own[0] - own[1] + own[2] * own[3] + shoal_random_normal(&random);
        targets[row] = specimen->task == SHOAL_CLASSIFY ? (number > 0) + (number > 1) : number;
        weights[row] = 0.3 * (double)(row % 5);
    }
    return test_table(test_arena,
                      (test_data){rows, columns, values, .targets = targets, .is_sparse = is_sparse,
                                  .weights = specimen->form == TEST_WEIGHTED ? weights : NULL});
}

/* An SVM sets rows of the long table aside, and tabulates the kernel of the wide one. */
static void they_do_on_sparse_long_and_wide_tables(void **state) {
    (void)state;
    for (test_specimen specimen = {0}; test_next_specimen(&specimen);) {
        if (!specimen.algorithm->sweep ||
            (specimen.form != TEST_PLAIN && specimen.form != TEST_WEIGHTED))
            continue;
        const bool is_plain = specimen.form == TEST_PLAIN;
        const int64_t rows = is_plain && specimen.task == SHOAL_REGRESS ? 1700 : 300;
        check_sweep(specimen, counts(&specimen, rows, 12, true), "scale=none");
        if (is_plain && specimen.task == SHOAL_CLASSIFY)
            check_sweep(specimen, counts(&specimen, 150, 260, false), "");
    }
}

int main(void) {
    return RUN_TESTS(TEST(sweeps_equal_separate_fits), TEST(they_do_with_other_options),
                     TEST(they_do_on_sparse_long_and_wide_tables));
}
