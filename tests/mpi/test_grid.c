#include "mpi/grid.h"
#include "tests/support/check.h"

#include <math.h>

enum { BATCH = 7 };

/* The differences of neighbours, with both ends held, give the matrix with 2 on the diagonal and
 * -1 beside it. Its eigenvectors are sine waves. */
static shoal_grid_matrix *second_differences(shoal_arena *arena, int64_t order) {
    const shoal_world *world = arena->world;
    shoal_grid_matrix *matrix = NULL;
    CHECK_OK(shoal_grid_matrix_new(arena, order, &matrix));
    int64_t failures = 0;
    for (int64_t first = 0; first <= order; first += BATCH * world->size) {
        double *rows = SHOAL_NEW(arena, double, BATCH *order);
        for (int64_t i = 0; i < BATCH; i++) {
            const int64_t row = first + BATCH * world->rank + i;
            for (int64_t column = 0; column < order; column++)
                rows[i * order + column] = (column == row) - (column == row - 1);
        }
        failures += shoal_grid_add_gram(matrix, rows, BATCH) != SHOAL_OK;
    }
    CHECK_EQUAL(failures, 0);
    return matrix;
}

static void check_sine_waves(shoal_arena *arena, int64_t order) {
    shoal_grid_matrix *matrix = second_differences(arena, order);
    const int64_t count = (order + 1) / 2;
    double *values = SHOAL_NEW(arena, double, order);
    double *vectors = SHOAL_NEW(arena, double, count *order);
    CHECK_OK(shoal_grid_diagonalise(matrix, values));
    shoal_grid_leading_vectors(matrix, count, vectors);
    int64_t wrong = 0;
    for (int64_t i = 0; i < order; i++) {
        const double angle = M_PI * (double)(order - i) / (double)(order + 1);
        wrong += !(fabs(values[i] - (2 - 2 * cos(angle))) < 1e-12);
        if (arena->world->rank > 0 || i >= count)
            continue;
        double overlap = 0;
        for (int64_t j = 0; j < order; j++)
            overlap += vectors[i * order + j] * sin(angle * (double)(j + 1));
        wrong += !(fabs(fabs(overlap) - sqrt((double)(order + 1) / 2)) < 1e-10);
    }
    CHECK_EQUAL(wrong, 0);
}

/* With only the workspace that it asks for, pdsyevd gets orders 5 and 33 wrong. */
static void eigenpairs_match_the_closed_form(void **state) {
    (void)state;
    const int64_t orders[] = {1, 2, 5, 32, 33, 100};
    for (int64_t i = 0; i < SHOAL_COUNT(orders); i++)
        check_sine_waves(test_arena, orders[i]);
}

static void vectors_arrive_whole_in_small_pieces(void **state) {
    (void)state;
    test_world->piece_bytes = sizeof(double[7][100]);
    check_sine_waves(test_arena, 100);
}

static void parts_of_a_world_solve_side_by_side(void **state) {
    (void)state;
    shoal_world part;
    shoal_world_split(test_world, test_world->rank % 2, 0, &part);
    {
        SHOAL_SCRATCH(arena, &part);
        check_sine_waves(arena, 40);
    }
    shoal_world_close(&part);
}

static void a_matrix_too_large_for_the_ranks_is_refused(void **state) {
    (void)state;
    shoal_grid_matrix *matrix = NULL;
    CHECK_FAILS(shoal_grid_matrix_new(test_arena, 1000000, &matrix), "needs more than");
}

int main(void) {
    return RUN_TESTS(TEST(eigenpairs_match_the_closed_form),
                     TEST(vectors_arrive_whole_in_small_pieces),
                     TEST(parts_of_a_world_solve_side_by_side),
                     TEST(a_matrix_too_large_for_the_ranks_is_refused));
}
