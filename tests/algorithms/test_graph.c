#include "algorithms/distances/leaves.h"
#include "algorithms/embedding/graph/graph.h"
#include "algorithms/kernels/distances/sift.h"
#include "algorithms/kernels/embedding/probing.h"
#include "mpi/random.h"
#include "tests/support/training.h"

#include <math.h>
#include <string.h>

enum { FEW = 45, MANY = 4200, COLUMNS = 18, K = 6, CHECKED = 100 };

typedef struct sample {
    int64_t rows;
    bool is_sparse, is_cosine;
    double *plain;  /* what brute force measures */
    double *values; /* what the search is given */
} sample;

static sample random_sample(int64_t rows, bool is_sparse, bool is_cosine) {
    sample made = {rows, is_sparse, is_cosine,
                   .plain = SHOAL_NEW(test_arena, double, rows *COLUMNS)};
    shoal_random random = shoal_random_stream(1, SHOAL_FOR_ALGORITHM, (uint64_t)rows);
    for (int64_t at = 0; at < rows * COLUMNS; at++)
        if (!is_sparse || at % COLUMNS == at / COLUMNS % COLUMNS ||
            shoal_random_32(&random) % 4 == 0)
            made.plain[at] = shoal_random_uniform(&random) - 0.3;
    made.values = made.plain;
    return made;
}

static const shoal_table *table_of(shoal_arena *arena, const sample *data, int64_t rows) {
    return test_table(arena,
                      (test_data){rows, COLUMNS, data->values, .is_sparse = data->is_sparse});
}

/* All ranks' lists: of the points, or of the first rows as queries. */
static shoal_graph graph_of(shoal_arena *arena, const sample *data, int64_t queries) {
    const shoal_table *table = table_of(arena, data, data->rows);
    shoal_graph_task task = {.share = table->rows, K, data->is_cosine, .seed = 3};
    CHECK_OK(shoal_table_hold(arena, table, &task.points));
    shoal_graph graph;
    CHECK_OK(queries ? shoal_join_graph(arena, &task, table_of(arena, data, queries), &graph)
                     : shoal_find_graph(arena, &task, &graph));
    graph.neighbors = TEST_GATHER(arena, graph.neighbors, graph.rows.local * K);
    graph.squares = TEST_GATHER(arena, graph.squares, graph.rows.local * K);
    return graph;
}

static double true_square(const sample *data, int64_t a, int64_t b) {
    const double *x = data->plain + a * COLUMNS, *y = data->plain + b * COLUMNS;
    double square = 0, xx = 0, yy = 0, xy = 0;
    for (int at = 0; at < COLUMNS; at++) {
        square += (x[at] - y[at]) * (x[at] - y[at]);
        xx += x[at] * x[at];
        yy += y[at] * y[at];
        xy += x[at] * y[at];
    }
    return data->is_cosine ? 2 - 2 * xy / sqrt(xx * yy) : square;
}

/* Checks the first lists against brute force, and gives their recall. */
static double checked_recall(const sample *data) {
    const shoal_graph graph = graph_of(test_arena, data, 0);
    const int64_t checked = shoal_min(CHECKED, data->rows - 1);
    const double unit = true_square(data, 0, graph.neighbors[K - 1]) / (double)graph.squares[K - 1];
    int64_t wrong = 0, found = 0;
    for (int64_t at = 0; at < checked * K; at++) {
        const int64_t row = at / K;
        const double square = true_square(data, row, graph.neighbors[at]);
        wrong += graph.neighbors[at] == row;
        wrong += !(fabs((double)graph.squares[at] * unit - square) <= 1e-4 * square + 1e-12);
        wrong += at % K > 0 && (graph.squares[at] < graph.squares[at - 1] ||
                                graph.neighbors[at] == graph.neighbors[at - 1]);
        int64_t nearer = 0;
        for (int64_t other = 0; other < data->rows; other++)
            nearer += other != row && true_square(data, row, other) < square - 1e-12;
        found += nearer < K;
    }
    CHECK_EQUAL(wrong, 0);
    CHECK(graph.recall > 0.95);
    return (double)found / (double)(checked * K);
}

static void lists_match_brute_force(void **state) {
    (void)state;
    for (int form = 0; form < 4; form++) {
        const sample few = random_sample(FEW, form & 1, form & 2);
        const sample many = random_sample(MANY, form & 1, form & 2);
        CHECK_EQUAL(checked_recall(&few), 1);
        CHECK(checked_recall(&many) > 0.94);
    }
}

static void offsets_magnitudes_and_an_outlier_do_no_harm(void **state) {
    (void)state;
    static const double frames[][2] = {{1e9, 1}, {0, 1e-200}, {0, 1e200}}; /* offset, scale */
    for (int i = 0; i < 2 * SHOAL_COUNT(frames); i++) {
        sample data = random_sample(i % 2 ? MANY : FEW, false, false);
        data.plain[data.rows * COLUMNS - 1] = 1e30;
        data.values = SHOAL_NEW(test_arena, double, data.rows *COLUMNS);
        for (int64_t at = 0; at < data.rows * COLUMNS; at++)
            data.values[at] = frames[i / 2][0] + data.plain[at] * frames[i / 2][1];
        CHECK(checked_recall(&data) > 0.94);
    }
}

static void equal_rows_make_no_hubs_or_chains(void **state) {
    (void)state;
    for (int form = 0; form < 4; form++) {
        const sample data = random_sample(form < 3 ? MANY : FEW, form == 2, false);
        const int64_t distinct = form == 0 ? 1 : 4;
        for (int64_t at = 0; at < data.rows * COLUMNS; at++)
            data.plain[at] = data.plain[at % (distinct * COLUMNS)];
        const shoal_graph graph = graph_of(test_arena, &data, 0);
        int64_t *chosen = SHOAL_NEW(test_arena, int64_t, data.rows), wrong = 0;
        for (int64_t at = 0; at < data.rows * K; at++)
            wrong += graph.squares[at] != 0 || graph.neighbors[at] == at / K ||
                     (graph.neighbors[at] - at / K) % distinct != 0 ||
                     ++chosen[graph.neighbors[at]] > 3 * (int64_t)K;
        CHECK_EQUAL(wrong, 0);

        /* A chain of equals would be drawn as a ring. Its rows are many steps apart. */
        int64_t *steps = SHOAL_NEW(test_arena, int64_t, data.rows), reached = 1;
        steps[0] = 1;
        for (int64_t step = 1; step <= 24; step++)
            for (int64_t at = 0; at < data.rows * K; at++) {
                int64_t *from = &steps[at / K], *to = &steps[graph.neighbors[at]];
                if (*from + *to == step && !(*from && *to)) { /* an edge pulls both its ends */
                    *(*from ? to : from) = step + 1;
                    reached++;
                }
            }
        CHECK_EQUAL(reached, shoal_pieces(data.rows, distinct));
    }
}

static bool are_same(const shoal_graph *a, const shoal_graph *b, int64_t rows) {
    const size_t bytes = (size_t)rows * K * sizeof(float);
    return a->recall == b->recall && memcmp(a->neighbors, b->neighbors, bytes) == 0 &&
           memcmp((const void *)a->squares, (const void *)b->squares, bytes) == 0;
}

static void any_ranks_and_nodes_give_the_same_bits(void **state) {
    (void)state;
    for (int is_sparse = 0; is_sparse < 2; is_sparse++) {
        const sample data = random_sample(MANY, is_sparse, false);
        const shoal_graph alone = graph_of(test_arena_alone(), &data, 0);
        const shoal_graph apart = graph_of(test_arena_on_nodes(2), &data, 0);
        CHECK(are_same(&alone, &apart, MANY));
    }
}

static void a_query_finds_its_equal_whatever_comes_with_it(void **state) {
    (void)state;
    for (int form = 0; form < 4; form++) {
        const sample data = random_sample(form < 3 ? MANY : FEW, form == 1, form == 2);
        const int64_t queries = shoal_min(data.rows, 900);
        const shoal_graph some = graph_of(test_arena, &data, queries);
        const shoal_graph three = graph_of(test_arena, &data, 3);
        CHECK(are_same(&some, &three, 3));
        int64_t wrong = 0;
        for (int64_t row = 0; row < queries; row++)
            wrong += some.neighbors[row * K] != row || some.squares[row * K] != 0 ||
                     some.squares[row * K + 1] == 0;
        CHECK_EQUAL(wrong, 0);
    }
}

/* A search would hide a product that saturates, by turning to finer codes. Rows of 1 and -1 have
 * the largest bytes, and lose nothing to rounding. */
static void the_largest_bytes_are_multiplied_exactly(void **state) {
    (void)state;
    enum { POINTS = SHOAL_SIFTED_POINTS, QUERIES = SHOAL_SIFTED_QUERIES, WIDTH = 2 * SHOAL_PANEL };
    const shoal_sift_kernels *kernels = SHOAL_KERNELS(sift);
    if (!kernels->largest_byte())
        return;
    float rows[POINTS][WIDTH], limits[QUERIES];
    shoal_random random = shoal_random_stream(1, SHOAL_FOR_ALGORITHM, 0);
    for (int at = 0; at < POINTS * WIDTH; at++)
        rows[at / WIDTH][at % WIDTH] = shoal_random_32(&random) % 2 ? 1 : -1;
    const shoal_codes codes = shoal_new_byte_codes(test_arena, POINTS, WIDTH / 2);
    shoal_panels panels = shoal_new_sifted_panels(test_arena, POINTS, codes.pairs);
    SHOAL_KERNELS(probing)->encode_bytes(*rows, POINTS, WIDTH, kernels->largest_byte(), &codes);
    for (int point = 0; point < POINTS; point++)
        shoal_place_code(shoal_code_at(&codes, point), point, &panels);
    for (int at = 0; at < POINTS * codes.pairs; at++)
        panels.pairs[at] ^= SHOAL_RAISED_BYTES;

    uint16_t listed[QUERIES];
    for (int query = 0; query < QUERIES; query++) {
        listed[query] = (uint16_t)query;
        limits[query] = INFINITY;
    }
    shoal_candidate found[QUERIES * POINTS];
    const shoal_row_list queries = {codes, listed, QUERIES};
    CHECK_EQUAL(kernels->sift(&queries, limits, &panels, true, 0, POINTS, found),
                SHOAL_COUNT(found));
    int64_t wrong = 0;
    for (int i = 0; i < SHOAL_COUNT(found); i++) {
        float square = 0;
        for (int at = 0; at < WIDTH; at++)
            square += rows[found[i].query][at] == rows[found[i].place][at] ? 0 : 4;
        wrong += !(fabsf(found[i].score + WIDTH - square) < 1e-3F);
    }
    CHECK_EQUAL(wrong, 0);
}

int main(void) {
    return RUN_TESTS(
        TEST(lists_match_brute_force), TEST(offsets_magnitudes_and_an_outlier_do_no_harm),
        TEST(equal_rows_make_no_hubs_or_chains), TEST(any_ranks_and_nodes_give_the_same_bits),
        TEST(a_query_finds_its_equal_whatever_comes_with_it),
        TEST(the_largest_bytes_are_multiplied_exactly));
}
