/* Random trees, both packed and as plain nodes that give independent answers. */
#pragma once

#include "algorithms/trees/model/ensemble.h"
#include "tests/support/training.h"

typedef struct test_grove_plan {
    int64_t rows, columns, trees, leaves;
    int64_t classes, outputs; /* at most one is set */
    bool is_messy;            /* with gaps and sets */
    bool has_gaps;            /* and no sets */
    bool is_sparse, is_float32;
    bool is_chain; /* every split has a leaf */
} test_grove_plan;

typedef struct test_grove {
    test_grove_plan plan;
    shoal_ensemble ensemble;
    const shoal_table *table;
    const uint8_t *bins; /* of all ranks' rows */
    struct test_node *nodes;
} test_grove;

/* Collective. */
test_grove test_random_grove(shoal_arena *arena, test_grove_plan plan);

/* Local. A row's sums. With `is_known`, a split on any other column takes both sides by their
 * covers. */
void test_expected_sums(const test_grove *grove, int64_t row, const bool *is_known, double *sums);
