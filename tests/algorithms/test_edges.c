/* Merged edges against the full matrix of weights. */
#include "algorithms/embedding/edges.h"
#include "tests/support/check.h"

#include <math.h>

typedef struct pattern {
    int64_t rows, k;
} pattern;

/* Rows near each other, so that some edges are mutual, and the last row as everyone's hub. */
static int32_t neighbor_of(pattern shape, int64_t row, int64_t i) {
    const int64_t others = shape.rows - 1, step = i % 3 ? i : others - i - 2;
    return (int32_t)(i == shape.k - 1 && row != others ? others : (row + 1 + step) % others);
}

static float weight_of(int64_t row, int64_t i) {
    return (float)((row * 7 + i * 3) % 9) / 8; /* 0 among them */
}

static float directed(pattern shape, int64_t from, int64_t to) {
    for (int64_t i = 0; i < shape.k; i++)
        if (neighbor_of(shape, from, i) == to)
            return weight_of(from, i);
    return 0;
}

static shoal_edges merged(pattern shape, shoal_edge_merge merge) {
    const shoal_partition rows = shoal_own_partition(test_world, shape.rows);
    const shoal_graph graph = {rows, shape.k, SHOAL_NEW(test_arena, int32_t, rows.local * shape.k),
                               SHOAL_NEW(test_arena, float, rows.local *shape.k), 1};
    for (int64_t row = 0; row < rows.local; row++)
        for (int64_t i = 0; i < shape.k; i++) {
            graph.neighbors[row * shape.k + i] = neighbor_of(shape, rows.first + row, i);
            graph.squares[row * shape.k + i] = weight_of(rows.first + row, i);
        }
    shoal_edges edges;
    CHECK_OK(shoal_merge_edges(test_arena, &graph, graph.squares, merge, &edges));
    return edges;
}

/* Compares every `stride`th row with the definition. */
static void check_edges(pattern shape, shoal_edge_merge merge, int64_t stride) {
    const shoal_edges edges = merged(shape, merge);
    float *found = SHOAL_NEW(test_arena, float, shape.rows);
    int64_t wrong = 0;
    for (int64_t row = edges.rows.local - 1; row >= 0; row -= stride) {
        for (int64_t at = edges.starts[row]; at < edges.starts[row + 1]; at++) {
            wrong += edges.weights[at] <= 0 || found[edges.ends[at]] != 0;
            found[edges.ends[at]] = edges.weights[at];
        }
        for (int64_t other = 0; other < shape.rows; other++) {
            const float a = directed(shape, edges.rows.first + row, other);
            const float b = directed(shape, other, edges.rows.first + row);
            wrong += found[other] != (merge == SHOAL_EDGE_SUM ? a + b : 1 - (1 - a) * (1 - b));
            found[other] = 0;
        }
    }
    CHECK_EQUAL(wrong, 0);
}

static void edges_are_the_sum_or_union_of_both_directions(void **state) {
    (void)state;
    check_edges((pattern){20, 4}, SHOAL_EDGE_SUM, 1);
    check_edges((pattern){301, 9}, SHOAL_EDGE_SUM, 1);
    check_edges((pattern){301, 9}, SHOAL_EDGE_UNION, 1);
}

static void a_graph_that_takes_several_rounds_is_whole(void **state) {
    (void)state;
    check_edges((pattern){220001, 10}, SHOAL_EDGE_UNION, 45007);
}

int main(void) {
    return RUN_TESTS(TEST(edges_are_the_sum_or_union_of_both_directions),
                     TEST(a_graph_that_takes_several_rounds_is_whole));
}
