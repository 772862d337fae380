#include "algorithms/trees/walking/value_walk.h"

#include "algorithms/trees/walking/held_bins.h"

#include <math.h>

enum { ABREAST = 8 }; /* rows whose steps overlap */

/* A row goes to `left`, or to the node after it if its value exceeds the bound. Leaves and stops
 * have an infinite bound. */
typedef struct test {
    double bound;
    uint32_t left;
    unsigned column : 24, gaps_go_right : 1;
} test;

bool shoal_does_value_walk_pay(const shoal_ensemble *ensemble, const shoal_table *table) {
    if (table->is_sparse || ensemble->bound_count)
        return false;
    for (int64_t column = 0; column < ensemble->columns; column++)
        if (table->column[column].categories.count)
            return false;
    const double leaves = (double)ensemble->cover_count / (double)ensemble->trees;
    return ensemble->set_words == 0 &&
           (double)ensemble->trees * log2(leaves) < fmin((double)ensemble->columns, leaves);
}

/* A value's bin exceeds threshold t if the value exceeds the t-th edge. */
static double bound_of(const shoal_binning *binning, shoal_node node) {
    const int64_t column = shoal_node_column(node), threshold = shoal_node_threshold(node);
    if (threshold == SHOAL_GAP_BIN)
        return -HUGE_VAL;
    return threshold < shoal_last_bin(binning, column)
               ? binning->edges[shoal_start_of(binning->ends, column) + threshold - 1]
               : HUGE_VAL;
}

static void plan_tests(const shoal_binning *binning, const shoal_tree *tree, test *tests) {
    for (int64_t at = 0; at < tree->node_count; at++) {
        const shoal_node node = shoal_node_at(tree, at);
        tests[at] = (test){bound_of(binning, node), shoal_node_link(node),
                           (uint32_t)shoal_node_column(node) % SHOAL_MOST_TREE_COLUMNS,
                           shoal_goes_right(tree, node, SHOAL_GAP_BIN)};
    }
}

/* Takes rows that lie at these offsets to their stops. */
static inline void descend(const test *tests, uint32_t first_stop, const shoal_rows *rows,
                           const int64_t starts[ABREAST], uint32_t *outcomes) {
    uint32_t places[ABREAST] = {0};
    for (uint32_t least = 0; least < first_stop;) {
        least = UINT32_MAX;
#pragma GCC unroll 8
        for (int i = 0; i < ABREAST; i++) {
            const test *own = &tests[places[i]];
            const double value = shoal_value_at(rows, starts[i] + own->column);
            places[i] = own->left + (uint32_t)isgreater(value, own->bound);
            if (__builtin_expect(isunordered(value, own->bound), false))
                places[i] += own->gaps_go_right;
            least = places[i] < least ? places[i] : least;
        }
    }
    for (int i = 0; i < ABREAST; i++)
        outcomes[i] = places[i] - first_stop;
}

static inline void add_tree(const shoal_tree *tree, const test *tests, shoal_rows rows,
                            shoal_type type, double *sums, int64_t outputs) {
    const uint32_t first_stop = (uint32_t)shoal_first_stop(tree);
    rows.type = type;
    for (int64_t first = 0; first < rows.count; first += ABREAST) {
        int64_t starts[ABREAST];
        uint32_t outcomes[ABREAST];
        for (int i = 0; i < ABREAST; i++) /* past the end, the last row stands in */
            starts[i] = shoal_min(first + i, rows.count - 1) * rows.columns;
        descend(tests, first_stop, &rows, starts, outcomes);
        shoal_add_outcomes(*tree, outcomes, shoal_min(ABREAST, rows.count - first),
                           sums + first * outputs, outputs);
    }
}

void shoal_sum_by_values(shoal_arena *arena, const shoal_ensemble *ensemble,
                         const shoal_table *table, double *sums) {
    const shoal_binning binning = shoal_ensemble_binning(ensemble);
    const int64_t outputs = ensemble->outputs;
    test *tests = SHOAL_NEW(arena, test, ensemble->node_words); /* at each tree's first word */
    for (int64_t index = 0; tests && index < ensemble->trees; index++) {
        const shoal_tree tree = shoal_ensemble_tree(ensemble, index);
        plan_tests(&binning, &tree, tests + shoal_start_of(ensemble->node_ends, index));
    }
    for (int64_t first = 0; tests && first < table->rows.local; first += table->rows.block) {
        const shoal_rows block = shoal_table_block(table, first);
        shoal_start_sums(ensemble, block.count, sums + first * outputs);
        for (int64_t index = 0; index < ensemble->trees; index++) {
            const shoal_tree tree = shoal_ensemble_tree(ensemble, index);
            const test *own = tests + shoal_start_of(ensemble->node_ends, index);
            double *to = sums + first * outputs + shoal_output_of(ensemble, index);
            if (block.type == SHOAL_FLOAT32) /* a constant type leaves no test in the loop */
                add_tree(&tree, own, block, SHOAL_FLOAT32, to, outputs);
            else
                add_tree(&tree, own, block, SHOAL_FLOAT64, to, outputs);
        }
    }
}
