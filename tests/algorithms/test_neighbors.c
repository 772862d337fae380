/* Every method of finding neighbours, against a brute force in long double. */
#include "algorithms/distances/sketch.h"
#include "algorithms/neighbors/ring.h"
#include "mpi/random.h"
#include "tests/support/training.h"

#include <cblas.h>
#include <stdlib.h>

typedef enum cloud { NORMAL, FLAT, FAR, CLUMPS, GRID, OUTLIERS, TINY, MOSTLY_ZERO, CLOUDS } cloud;

typedef struct plan {
    cloud kind;
    int64_t points, queries, columns, k;
    bool is_float32, is_sparse, is_cosine;
    int64_t blanks; /* the last columns, which are all 0 */
} plan;

static double draw(cloud kind, shoal_random *random, int64_t row, int64_t column, double shared) {
    const double x = 2 * shoal_random_uniform(random) - 1;
    const double values[CLOUDS] = {
        [NORMAL] = x,       [FLAT] = column < 40 ? x + shared * (double)(column % 7) : 0.01 * x,
        [FAR] = 1e6 + x,    [CLUMPS] = (double)((row % 5 + 1) * (column + 1) % 11) * 100 + 1e-3 * x,
        [GRID] = x > 0.8,   [OUTLIERS] = row % 13 == 0 ? 1e37 * x : x,
        [TINY] = 1e-30 * x, [MOSTLY_ZERO] = fabs(x) < 0.05 ? floor(80 * x) : 0};
    return values[kind];
}

static test_data make(plan how, int64_t rows, uint64_t seed) {
    double *values = SHOAL_NEW(test_arena, double, rows *how.columns);
    float *floats = SHOAL_NEW(test_arena, float, rows *how.columns);
    shoal_random random = shoal_random_stream(seed, 0, 0);
    for (int64_t row = 0, at = 0; row < rows; row++) {
        const double shared = shoal_random_normal(&random);
        for (int64_t column = 0; column < how.columns; column++, at++) {
            if (column < how.columns - how.blanks)
                values[at] = draw(how.kind, &random, row, column, shared);
            floats[at] = (float)values[at];
            values[at] = how.is_float32 ? (double)floats[at] : values[at];
        }
    }
    return (test_data){rows, how.columns, values, how.is_float32 ? floats : NULL,
                       .is_sparse = how.is_sparse};
}

static const shoal_table *table_of(shoal_arena *arena, test_data data) {
    data.values = data.floats ? NULL : data.values;
    return test_table(arena, data);
}

static double true_square(plan how, const double *a, const double *b) {
    long double square = 0, product = 0, a_square = 0, b_square = 0;
    for (int64_t i = 0; i < how.columns; i++) {
        const long double x = (long double)a[i], y = (long double)b[i];
        square += (x - y) * (x - y);
        product += x * y;
        a_square += x * x;
        b_square += y * y;
    }
    if (how.is_cosine)
        square = product == 0 ? 2 : 2 - 2 * product / sqrtl(a_square * b_square);
    return (double)square;
}

/* The distances are right and in order, and no row that was left out comes before the last. */
static int64_t faults_in(plan how, const double *points, const double *query,
                         const shoal_neighbor *list) {
    const shoal_neighbor last = list[how.k - 1];
    const double slack = 1e-13 * (how.is_cosine ? 1 : last.square);
    const bool ties_are_exact =
        how.is_cosine ? last.square == 2 : how.kind == GRID || how.kind == MOSTLY_ZERO;
    int64_t faults = 0, listed = 0;
    for (int64_t i = 1; i < how.k; i++)
        faults += !shoal_is_nearer(list[i - 1], list[i]);
    for (int64_t row = 0; row < how.points; row++) {
        const double square = true_square(how, query, points + row * how.columns);
        int64_t at = 0;
        while (at < how.k && list[at].row != row)
            at++;
        listed += at < how.k;
        if (at < how.k)
            faults += !(fabs(list[at].square - square) <= slack);
        else
            faults += ties_are_exact ? shoal_is_nearer((shoal_neighbor){square, row}, last)
                                     : square < last.square - slack;
    }
    return faults + how.k - listed;
}

/* Alone, a rank has enough points to project them. Only some queries are checked. */
static void check_plan(plan how, shoal_arena *arena) {
    const test_data points = make(how, how.points, 1), queries = make(how, how.queries, 2);
    const shoal_table *table = table_of(arena, points);
    shoal_ring_task task = {.share = table->rows,
                            .k = how.k,
                            .is_cosine = how.is_cosine,
                            .queries = table_of(arena, queries)};
    CHECK_OK(shoal_table_hold(arena, table, &task.points));
    shoal_ring *ring = NULL;
    CHECK_OK(shoal_new_ring(arena, &task, &ring));
    int64_t faults = 0, done = 0;
    for (shoal_neighbor_batch batch; shoal_next_neighbors(ring, &batch); done += batch.count)
        for (int64_t i = 0; i < batch.count; i += 1 + how.queries / 24)
            faults += faults_in(how, points.values,
                                queries.values +
                                    (task.queries->rows.first + batch.first + i) * how.columns,
                                batch.lists + i * how.k);
    CHECK_OK(shoal_agree(arena->world));
    test_check(faults == 0 && done == task.queries->rows.local, __FILE__, __LINE__,
               "%" PRId64 " faults in cloud %d of %" PRId64 " columns", faults, how.kind,
               how.columns);
}

static void small_clouds_come_out_right(void **state) {
    (void)state;
    const int64_t widths[] = {1, 7, 17, 131};
    for (cloud kind = 0; kind < CLOUDS; kind++)
        for (int64_t i = 0; i < SHOAL_COUNT(widths); i++)
            check_plan((plan){kind, 333, i == kind % 4 ? 3 : 40, widths[i], 1 + 9 * i,
                              .is_float32 = (kind + i) % 2},
                       test_arena);
}

static void projected_clouds_come_out_right(void **state) {
    (void)state;
    shoal_arena *alone = test_arena_alone();
    for (cloud kind = 0; kind < CLOUDS; kind++)
        check_plan((plan){kind, 2100, 520, 33 + kind, 7, .is_float32 = kind % 2}, alone);
    check_plan((plan){GRID, 2100, 520, 3, 5, .is_float32 = true}, test_arena);
    check_plan((plan){FLAT, 2100, 520, 230, 5, .is_float32 = true}, alone);
}

/* Alone, a rank has two blocks of points and two of queries. The last stretch is not full. */
static void very_wide_clouds_come_out_right(void **state) {
    (void)state;
    for (cloud kind = 0; kind < CLOUDS; kind++)
        check_plan(
            (plan){kind, 70, 26, 2100 + kind, 1 + 5 * kind, kind % 2, .is_cosine = kind % 3 == 0},
            test_arena);
    check_plan((plan){NORMAL, 270, 100, 2049, 4, .is_float32 = true}, test_arena_alone());
}

/* Gives whether the search added to its index. */
static bool check_sifting(cloud kind, const char *memory) {
    shoal_arena *alone = test_arena_alone();
    const plan how = {kind, 2048, 8, SHOAL_VERY_WIDE + 9, 3, .is_float32 = true};
    const test_data points = make(how, how.points, 1), queries = make(how, how.queries, 2);
    shoal_neighbor_task task = {.k = how.k, .queries = 1 << 20};
    CHECK_OK(shoal_table_hold(alone, table_of(alone, points), &task.points));
    CHECK(shoal_neighbor_method_for(&task) == &shoal_sifting_method);
    void *index = shoal_sifting_method.create(alone, &task);
    const void *newest = alone->newest;
    setenv("SHOAL_MEMORY", memory, 1);
    for (int64_t i = 0; i < how.queries; i++) {
        const double *query = queries.values + i * how.columns;
        const shoal_rows row = shoal_rows_of_doubles(query, 1, how.columns);
        shoal_neighbor list[] = {SHOAL_NO_NEIGHBOR, SHOAL_NO_NEIGHBOR, SHOAL_NO_NEIGHBOR};
        shoal_sifting_method.search(index, &row, list);
        shoal_sort_neighbors(list, how.k);
        CHECK(faults_in(how, points.values, query, list) == 0);
    }
    unsetenv("SHOAL_MEMORY");
    CHECK_OK(shoal_agree(alone->world));
    return alone->newest != newest;
}

/* The stretches take over after one query if there is room, and from the start. */
static void very_wide_clouds_may_be_projected(void **state) {
    (void)state;
    CHECK(check_sifting(FLAT, "1T"));
    CHECK(!check_sifting(FLAT, "1K"));
    CHECK(!check_sifting(NORMAL, "1T"));
}

/* Rows that lie in a space of few directions keep their lengths, whichever columns they use. */
static void very_wide_rows_are_projected_whole(void **state) {
    (void)state;
    enum { ROWS = 300, COLUMNS = 3 * SHOAL_STRETCH + 9, PERIOD = 61 };
    const double *few = make((plan){NORMAL, .columns = PERIOD}, ROWS, 1).values;
    double *values = SHOAL_NEW(test_arena, double, (int64_t)ROWS *COLUMNS);
    for (int at = 0; at < ROWS * COLUMNS; at++)
        values[at] = few[at / COLUMNS * PERIOD + at % COLUMNS % PERIOD];
    const shoal_rows rows = shoal_rows_of_doubles(values, ROWS, COLUMNS);
    shoal_sketcher sketcher = shoal_new_sketcher(test_arena, &rows, true);
    CHECK(sketcher.codes_projection);
    const shoal_codes codes = shoal_new_codes(test_arena, ROWS, sketcher.coded_columns);
    const int64_t count = shoal_sketch(&sketcher, &rows, 0, &codes);
    CHECK(count > 0);
    for (int64_t row = 0; row < count; row++) {
        const double length =
            sqrt(true_square((plan){.columns = COLUMNS}, values + row * COLUMNS, sketcher.origin));
        const float *along = sketcher.projected + row * sketcher.directions;
        const double kept = sqrt(cblas_dsdot((int)sketcher.directions - 1, along, 1, along, 1));
        CHECK(fabs((double)sketcher.lengths[row] - length) <= 1e-5 * length);
        CHECK(kept <= length * (1 + sketcher.error) && kept > 0.999 * length);
    }
}

/* Without the blanks, most sparse clouds are searched as dense ones. */
static void sparse_rows_and_cosines_come_out_right(void **state) {
    (void)state;
    for (int form = 1; form < 4; form++)
        for (cloud kind = 0; kind < CLOUDS; kind++)
            for (int64_t blanks = 0; blanks <= (form & 1 ? 400 : 0); blanks += 400)
                check_plan(
                    (plan){kind, 150, 30, 25 + blanks, 40, kind % 2, form & 1, form & 2, blanks},
                    test_arena);
}

/* Alone, a rank has two shelves of lists: short ones of whole numbers, and full ones of fractions.
 */
static void many_sparse_points_come_out_right(void **state) {
    (void)state;
    shoal_arena *alone = test_arena_alone();
    check_plan((plan){MOSTLY_ZERO, 4500, 6, 40, 9, .is_sparse = true, .blanks = 15}, alone);
    check_plan(
        (plan){MOSTLY_ZERO, 4500, 6, 40, 9, .is_sparse = true, .is_cosine = true, .blanks = 15},
        alone);
    check_plan((plan){FAR, 4500, 6, 40, 9, .is_sparse = true, .blanks = 38}, alone);
}

static void queries_may_fill_several_batches(void **state) {
    (void)state;
    check_plan((plan){GRID, 20, 9000, 17, 2, .is_float32 = true}, test_arena);
    check_plan((plan){MOSTLY_ZERO, 3, 20, 120000, 2, .is_float32 = false}, test_arena);
}

int main(void) {
    return RUN_TESTS(
        TEST(small_clouds_come_out_right), TEST(projected_clouds_come_out_right),
        TEST(very_wide_clouds_come_out_right), TEST(very_wide_clouds_may_be_projected),
        TEST(very_wide_rows_are_projected_whole), TEST(sparse_rows_and_cosines_come_out_right),
        TEST(many_sparse_points_come_out_right), TEST(queries_may_fill_several_batches));
}
