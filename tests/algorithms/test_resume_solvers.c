/* The solvers' paths that specimens are too small or too plain to reach. Each fit is stopped again
 * and again, and goes on in another world each time. */
#include "algorithms/synthetic/synthetic.h"
#include "mpi/random.h"
#include "tests/support/resuming.h"
#include "tests/support/specimens.h"

#include <math.h>
#include <unistd.h>

typedef struct job {
    const char *algorithm, *options;
    int64_t offers; /* that each run makes */
    int64_t rows, columns;
    int64_t classes; /* 0 for numbers, and -1 for no target */
    double density;  /* 0 for a dense table */
    bool is_weighted;
    bool is_level; /* a row has one value, and the leading eigenvalues are equal */
} job;

static const shoal_table *ratings_of(shoal_arena *arena, const job *it) {
    shoal_recipe recipe = {.kind = SHOAL_RATINGS};
    shoal_set_presets(arena, shoal_recipe_options, &recipe);
    recipe.rows = it->rows;
    shoal_table *table = SHOAL_NEW(arena, shoal_table, 1);
    return shoal_synthesise(arena, &recipe, table) == SHOAL_OK ? table : NULL;
}

/* Correlated columns, and a noisy target that follows what they share. */
static test_data data_of(const job *it) {
    float *floats = SHOAL_NEW(test_arena, float, it->rows * it->columns);
    double *targets = SHOAL_NEW(test_arena, double, it->rows);
    double *weights = SHOAL_NEW(test_arena, double, it->rows);
    shoal_random random = shoal_random_stream(1, 0, 0);
    for (int64_t row = 0; row < it->rows; row++) {
        float *x = floats + row * it->columns;
        const double shared = shoal_random_uniform(&random);
        for (int64_t j = 0; j < it->columns; j++)
            if (it->is_level)
                x[j] = row % it->columns == j ? (j < 40 ? 2 : 1 - (float)j / 1000) : 0;
            else if (it->density == 0 || shoal_random_uniform(&random) < it->density)
                x[j] = (float)(shared + shoal_random_uniform(&random));
        const double y = (shared + shoal_random_uniform(&random) / 4) / 1.25;
        targets[row] = it->classes ? floor(y * (double)it->classes) : y;
        weights[row] = 0.3 * (double)(row % 5);
    }
    return (test_data){it->rows,
                       it->columns,
                       .floats = floats,
                       .targets = it->classes < 0 ? NULL : targets,
                       .weights = it->is_weighted ? weights : NULL,
                       .is_sparse = it->density > 0};
}

static shoal_lesson lesson_of(shoal_arena *arena, const job *it, test_data data) {
    const shoal_table *table = it->columns ? test_table(arena, data) : ratings_of(arena, it);
    return test_lesson(arena, shoal_find_algorithm(it->algorithm), table, it->options);
}

static void check_job(const job *it) {
    enum { WORLDS = 3, ALONE = 1 };
    shoal_arena *const arenas[WORLDS] = {test_arena_on_nodes(1), test_arena_alone(), test_arena};
    const test_data data = data_of(it);
    shoal_model expected, model;
    shoal_lesson unbroken = lesson_of(test_arena, it, data);
    CHECK_OK(shoal_train(test_arena, &unbroken, &expected));
    const test_specimen name = {expected.algorithm, .options = it->options};
    int run = 0;
    for (;; run++) {
        shoal_arena *arena = arenas[run % WORLDS];
        shoal_status status = SHOAL_OK;
        if (run % WORLDS != ALONE || test_world->rank == 0)
            status = test_train_until(arena, lesson_of(arena, it, data), "checkpoint",
                                      run ? it->offers : 1, &model);
        CHECK_SPECIMEN(&name, status == SHOAL_OK || status == SHOAL_STOPPED, arena->world->failure);
        if (run % WORLDS != ALONE && status == SHOAL_OK)
            break;
    }
    CHECK_SPECIMEN(&name, run >= 2, "the number of stops");
    test_check_same_fit(&name, test_arena, &expected, arenas[run % WORLDS], &model);
    if (test_world->rank == 0)
        unlink(test_path("checkpoint"));
}

static void check_jobs(const job *jobs, int count) {
    for (int i = 0; i < count; i++)
        check_job(&jobs[i]);
}

static void als_resumes(void **state) {
    (void)state;
    static const job jobs[] = {
        {"als", "rank=5 iterations=6 validate=0.2", 4, .rows = 2000},
        {"als", "rank=20 iterations=4 implicit validate=0.2", 5, .rows = 2000},
        {"als", "rank=3 iterations=3 init=random", 1, .rows = 2000}};
    check_jobs(jobs, SHOAL_COUNT(jobs));
}

/* With a block for each class, one for all, and only a diagonal. */
static void logistic_resumes(void **state) {
    (void)state;
    static const job jobs[] = {
        {"logistic", "validate=0.2", 2, 600, 12, 2, .is_weighted = true},
        {"logistic", "l1=2 l2=0", 5, 600, 12, .classes = 4},
        {"logistic", "iterations=12 tolerance=0", 4, 600, 5, .classes = 33},
        {"logistic", "l2=0.001 iterations=45 tolerance=0", 11, 300, 520, 3, .density = 0.03},
        {"logistic", "l1=0.1 iterations=12 tolerance=0", 4, 300, 520, 2, .density = 0.03}};
    check_jobs(jobs, SHOAL_COUNT(jobs));
}

static void linear_resumes(void **state) {
    (void)state;
    static const job jobs[] = {
        {"linear", "solver=gradient validate=0.2", 3, 300, 40, .density = 0.3},
        {"linear", "solver=gradient l1=0.1 iterations=30 tolerance=0", 7, 300, 20,
         .is_weighted = true},
        {"linear", "solver=gradient l1=0.01", 2, 40, .columns = 300},
        {"linear", "solver=normal l1=0.01", 7, 300, .columns = 20}};
    check_jobs(jobs, SHOAL_COUNT(jobs));
}

/* The first two are large enough to shrink. */
static void svm_resumes(void **state) {
    (void)state;
    static const job jobs[] = {{"svm", "cost=10", 9, 5000, 3, .classes = 2},
                               {"svm", "", 6, 3000, 3, .is_weighted = true},
                               {"svm", "kernel=polynomial", 7, 400, 60, 5, .density = 0.3},
                               {"svm", "kernel=linear", 30, 400, 6, 4, .is_weighted = true},
                               {"svm", "kernel=linear", 1, 900, 3, 45, .is_weighted = true},
                               {"svm", "kernel=linear", 9, 400, 80, .density = 0.1}};
    check_jobs(jobs, SHOAL_COUNT(jobs));
}

/* Across a restart, a larger count, and a search for a repeated value. */
static void lanczos_resumes(void **state) {
    (void)state;
    static const job jobs[] = {
        {"pca", "solver=randomized components=3", 6, 400, 300, -1, .density = 0.1},
        {"pca", "solver=randomized components=3", 4, 150, 400, -1, .density = 0.1},
        {"pca", "solver=randomized components=0.85", 4, 200, 90, -1, .is_weighted = true},
        {"pca", "solver=randomized components=42", 2, 240, 120, -1, .is_level = true}};
    check_jobs(jobs, SHOAL_COUNT(jobs));
}

int main(void) {
    return RUN_TESTS(TEST(als_resumes), TEST(logistic_resumes), TEST(linear_resumes),
                     TEST(svm_resumes), TEST(lanczos_resumes));
}
