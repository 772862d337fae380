/* A small training job for every algorithm in the registry, each task that it can do and each form
 * of table:
 *
 *     for (test_specimen specimen = {0}; test_next_specimen(&specimen);)
 */
#pragma once

#include "tests/support/training.h"

typedef enum test_form {
    TEST_PLAIN,    /* float32, read block by block */
    TEST_MESSY,    /* float64 with gaps, categories, a constant and an offset; some is held out */
    TEST_WEIGHTED, /* float32 with gaps and categories, scaled */
    TEST_TINY,     /* fewer rows than the most ranks that tests run on */
    TEST_FORMS,
} test_form;

typedef struct test_specimen {
    const shoal_algorithm *algorithm;
    shoal_task task; /* SHOAL_INFER_TASK where unsupervised */
    test_form form;
    const char *options;
    int64_t next;
} test_specimen;

/* Local. False after the last. */
bool test_next_specimen(test_specimen *specimen);

/* These three are collective over the arena's world, and make no checks. */
const shoal_table *test_specimen_table(shoal_arena *arena, const test_specimen *specimen);

SHOAL_CHECKED shoal_status test_train_specimen(shoal_arena *arena, const test_specimen *specimen,
                                               shoal_model *model);

typedef struct test_bytes {
    const char *bytes;
    size_t count;
} test_bytes;

/* All that the model predicts for all ranks' rows, row after row; nothing if it fails. */
test_bytes test_predicted(shoal_arena *arena, const shoal_model *model, const shoal_table *table);

/* Checks that two models have the same arrays, history and scores, bit for bit. */
void test_check_same_fit(const test_specimen *specimen, shoal_arena *arena,
                         const shoal_model *model, shoal_arena *other_arena,
                         const shoal_model *other);

/* And that they predict the specimen's table alike. */
void test_check_same_model(const test_specimen *specimen, shoal_arena *arena,
                           const shoal_model *model, shoal_arena *other_arena,
                           const shoal_model *other);

#define CHECK_SPECIMEN(specimen, condition, what)                                                  \
    test_check(condition, __FILE__, __LINE__, "%s is wrong for %s, task %d, form %d, options %s",  \
               what, (specimen)->algorithm->name, (specimen)->task, (specimen)->form,              \
               (specimen)->options)
