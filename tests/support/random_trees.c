#include "tests/support/random_trees.h"

#include "algorithms/trees/model/builder.h"
#include "mpi/random.h"

#include <math.h>

typedef struct test_node {
    int64_t left, column; /* `left` is 0 for a leaf */
    uint64_t goes_right[SHOAL_BINS / 64];
    double cover, *values;
} test_node;

/* The edges are 0, 1, 2, ..., or a hair to either side, and the values are whole or halves. */
static void make_table(shoal_arena *arena, shoal_random *random, test_grove *grove) {
    static const int64_t counts[] = {254, 1, 15, 100, 14, 31, 0};
    const test_grove_plan plan = grove->plan;
    int64_t *ends = SHOAL_NEW(arena, int64_t, plan.columns);
    double *edges = SHOAL_NEW(arena, double, plan.columns *SHOAL_MOST_EDGES);
    double *values = SHOAL_NEW(arena, double, plan.rows *plan.columns);
    float *floats = SHOAL_NEW(arena, float, plan.rows *plan.columns);
    uint8_t *bins = SHOAL_NEW(arena, uint8_t, plan.rows * plan.columns);
    for (int64_t column = 0; column < plan.columns; column++) {
        const int64_t count = counts[column % SHOAL_COUNT(counts)];
        double *own = edges + shoal_start_of(ends, column);
        ends[column] = shoal_start_of(ends, column) + count;
        for (int64_t edge = 0; edge < count; edge++)
            own[edge] = (double)edge + 1e-11 * (double)(shoal_random_below(random, 3) - 1);
        for (int64_t cell = column; cell < plan.rows * plan.columns; cell += plan.columns) {
            const bool is_gap =
                (plan.is_messy || plan.has_gaps) && shoal_random_below(random, 9) == 0;
            const double value = (double)(shoal_random_below(random, 2 * count + 2) - 1) / 2;
            floats[cell] = (float)(values[cell] = is_gap ? (double)NAN : value);
            bins[cell] = !is_gap;
            while (!is_gap && bins[cell] <= count && own[bins[cell] - 1] < value)
                bins[cell]++;
        }
    }
    shoal_set_binning(&grove->ensemble,
                      &(shoal_binning){.columns = plan.columns, .ends = ends, .edges = edges});
    grove->bins = bins;
    grove->table = test_table(
        arena, (test_data){plan.rows, plan.columns, .values = plan.is_float32 ? NULL : values,
                           .floats = plan.is_float32 ? floats : NULL, .is_sparse = plan.is_sparse});
}

static void split(const test_grove *grove, shoal_random *random, shoal_builder *builder, int32_t at,
                  test_node *node) {
    node->column = shoal_random_below(random, grove->plan.columns);
    const int64_t edges = shoal_length_of(grove->ensemble.edge_ends, node->column);
    const int threshold = (int)shoal_random_below(random, edges + 1);
    const bool is_set = grove->plan.is_messy && shoal_random_below(random, 4) == 0;
    for (int bin = 0; bin < SHOAL_BINS; bin++) {
        const bool is_right = is_set || bin == 0 ? shoal_random_below(random, 2) : bin > threshold;
        node->goes_right[bin / 64] |= (uint64_t)is_right << bin % 64;
    }
    node->left = is_set ? shoal_split_by_set(builder, at, node->column, node->goes_right)
                        : shoal_split_at_threshold(builder, at, node->column, threshold,
                                                   node->goes_right[0] & 1);
}

/* Covers are whole or halves, below and above a byte's range. Shares add up to 1. */
static void end(shoal_arena *arena, int64_t classes, shoal_random *random, shoal_builder *builder,
                int32_t at, test_node *node) {
    node->cover = (double)(1 + shoal_random_below(random, 700)) / 2;
    node->values = SHOAL_NEW(arena, double, shoal_outputs(classes));
    if (classes && shoal_random_below(random, 2)) {
        const int32_t label = (int32_t)shoal_random_below(random, classes);
        node->values[label] = 1;
        shoal_end_in_class(builder, at, label, node->cover);
        return;
    }
    double rest = 1;
    for (int64_t output = 0; output < shoal_outputs(classes); output++) {
        const double share = (double)shoal_random_below(random, 1000) / 999;
        node->values[output] = output == classes - 1 ? rest : rest * share;
        rest -= node->values[output];
    }
    memcpy(shoal_end_in_values(builder, at, node->cover), node->values,
           (size_t)shoal_outputs(classes) * sizeof(double));
}

test_grove test_random_grove(shoal_arena *arena, test_grove_plan plan) {
    shoal_random random = shoal_random_stream((uint64_t)(plan.rows + plan.leaves), 0, 0);
    const int64_t outputs = plan.outputs ? plan.outputs : shoal_outputs(plan.classes);
    double *base = SHOAL_NEW(arena, double, outputs);
    for (int64_t output = 0; output < outputs && !plan.classes; output++)
        base[output] = 0.3 - (double)output;
    test_grove grove = {.plan = plan,
                        .ensemble = {.trees = plan.trees,
                                     .leaf_classes = plan.classes,
                                     .outputs = outputs,
                                     .base = base},
                        .nodes = SHOAL_NEW(arena, test_node, 2 * plan.leaves * plan.trees)};
    make_table(arena, &random, &grove);
    shoal_builder *builder = shoal_new_builder(arena, plan.columns, plan.classes, plan.leaves);
    shoal_tree *trees = SHOAL_NEW(arena, shoal_tree, plan.trees);
    for (int64_t index = 0; index < plan.trees; index++) {
        test_node *nodes = grove.nodes + 2 * plan.leaves * index;
        int32_t count = 1;
        while (count < 2 * plan.leaves - 1) {
            const int32_t at =
                plan.is_chain ? count - 1 : (int32_t)shoal_random_below(&random, count);
            if (!nodes[at].left) {
                split(&grove, &random, builder, at, &nodes[at]);
                count += 2;
            }
        }
        for (int32_t at = count - 1; at >= 0; at--)
            if (nodes[at].left)
                nodes[at].cover = nodes[nodes[at].left].cover + nodes[nodes[at].left + 1].cover;
            else
                end(arena, plan.classes, &random, builder, at, &nodes[at]);
        trees[index] = shoal_finish_tree(arena, builder);
        trees[index].vote = 0.7 + (double)index;
    }
    CHECK_OK(shoal_keep_trees(arena, trees, &grove.ensemble));
    return grove;
}

typedef struct question {
    const test_node *nodes;
    const uint8_t *bins;
    const bool *is_known;
    int64_t output;
} question;

static double answer(const question *asked, int64_t at) { // NOLINT(misc-no-recursion)
    const test_node *node = &asked->nodes[at], *left = &asked->nodes[node->left];
    if (!node->left)
        return node->values[asked->output];
    const uint8_t bin = asked->bins[node->column];
    if (!asked->is_known || asked->is_known[node->column])
        return answer(asked, node->left + (int64_t)(node->goes_right[bin / 64] >> bin % 64 & 1));
    return (left[0].cover * answer(asked, node->left) +
            left[1].cover * answer(asked, node->left + 1)) /
           node->cover;
}

void test_expected_sums(const test_grove *grove, int64_t row, const bool *is_known, double *sums) {
    const test_grove_plan plan = grove->plan;
    const int64_t outputs = grove->ensemble.outputs;
    memcpy(sums, grove->ensemble.base, (size_t)outputs * sizeof *sums);
    for (int64_t index = 0; index < plan.trees; index++)
        for (int64_t output = 0; output < shoal_outputs(plan.classes); output++) {
            const question asked = {grove->nodes + 2 * plan.leaves * index,
                                    grove->bins + row * plan.columns, is_known, output};
            sums[plan.classes ? output : index % outputs] +=
                (0.7 + (double)index) * answer(&asked, 0);
        }
}
