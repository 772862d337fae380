#include "mpi/block_sum.h"
#include "mpi/exact_sum.h"
#include "mpi/random.h"
#include "tests/support/check.h"

#include <float.h>
#include <math.h>

enum { LENGTH = 3 };

/* Sizes differ so much that any other order of additions gives other bits. */
static double term(int64_t index, int place) {
    shoal_random random = shoal_random_stream(1, (uint32_t)place, (uint64_t)index);
    const int exponent = (int)shoal_random_below(&random, 30);
    return ldexp(shoal_random_uniform(&random) - 0.5, exponent);
}

/* Neither commutative nor associative, so it shows the tree's whole shape. */
static void lopsided(double *earlier, const double *later, int64_t length) {
    for (int64_t i = 0; i < length; i++)
        earlier[i] = 0.75 * earlier[i] - 1.25 * later[i];
}

/* The left subtree has the largest power of two of the blocks that leaves some over. */
static double serial_tree(int64_t first, int64_t blocks, int place, shoal_merge *merge) {
    if (blocks <= 1)
        return blocks ? term(first, place) : 0;
    int64_t left = 1;
    while (2 * left < blocks)
        left *= 2;
    double earlier = serial_tree(first, left, place, merge);
    const double later = serial_tree(first + left, blocks - left, place, merge);
    if (!merge)
        return earlier + later;
    merge(&earlier, &later, 1);
    return earlier;
}

static int faults_in_block_sum(int64_t global, shoal_merge *merge) {
    SHOAL_SCRATCH(scratch, test_world);
    const shoal_partition rows = shoal_own_partition(test_world, global);
    shoal_block_sum *sum = shoal_block_sum_new(scratch, &rows, LENGTH, merge);
    int faults = 0;
    for (int use = 0; use < 2; use++) {
        for (int64_t first = 0; first < rows.local; first += rows.block) {
            double *vector = shoal_block_sum_next(sum);
            for (int i = 0; i < LENGTH; i++)
                vector[i] += term((rows.first + first) / rows.block, i + use);
        }
        const double *total = shoal_block_sum_total(sum);
        for (int i = 0; i < LENGTH; i++)
            faults += total[i] != serial_tree(0, shoal_pieces(global, rows.block), i + use, merge);
    }
    return faults;
}

static void block_sums_follow_one_tree(void **state) {
    (void)state;
    int faults = 0;
    for (int64_t global = 0; global < 5000000; global += 7 + global / 8)
        faults += faults_in_block_sum(global, global % 2 ? lopsided : NULL);
    test_world->piece_bytes = 16;
    faults += faults_in_block_sum(1003, NULL);
    CHECK_EQUAL(faults, 0);
}

/* Deals the values out to the ranks in turn. */
#define EXACT_TOTAL(...)                                                                           \
    exact_total((const double[]){__VA_ARGS__}, SHOAL_COUNT(((const double[]){__VA_ARGS__})))
static double exact_total(const double *values, int64_t count) {
    shoal_exact_sum sum = {0};
    for (int64_t i = test_world->rank; i < count; i += test_world->size)
        shoal_exact_add(&sum, values[i]);
    return shoal_exact_total(test_world, &sum);
}

static void exact_sums_lose_nothing(void **state) {
    (void)state;
    CHECK_EQUAL(EXACT_TOTAL(1e300, 1e-300, -1e300), 1e-300);
    CHECK_EQUAL(EXACT_TOTAL(DBL_MAX, DBL_MAX, -DBL_MAX), DBL_MAX);
    CHECK_EQUAL(EXACT_TOTAL(-DBL_TRUE_MIN, DBL_MIN, -DBL_TRUE_MIN, -DBL_MIN), -2 * DBL_TRUE_MIN);
    CHECK_EQUAL(EXACT_TOTAL(0.1, 0.2, -0.3), 0x1p-55);
    CHECK_EQUAL(EXACT_TOTAL(-DBL_MAX, -DBL_MAX), -HUGE_VAL);
    CHECK(isnan(EXACT_TOTAL(1, HUGE_VAL)));
    CHECK(isnan(EXACT_TOTAL(1, (double)NAN, 2)));
}

static void exact_sums_match_integers_at_every_scale(void **state) {
    (void)state;
    enum { SCALES = 64, TERMS = 500 };
    shoal_exact_sum *sums = SHOAL_NEW(test_arena, shoal_exact_sum, SCALES);
    shoal_random random = shoal_random_stream(2, 0, 0);
    double expected[SCALES];
    for (int scale = 0; scale < SCALES; scale++) {
        const int exponent = 31 * scale - 1074;
        int64_t whole = 0;
        for (int i = 0; i < TERMS; i++) {
            const int64_t value =
                shoal_random_below(&random, INT64_C(1) << 44) - (INT64_C(1) << 43);
            whole += value;
            if (i % test_world->size == test_world->rank)
                shoal_exact_add(&sums[scale], ldexp((double)value, exponent));
        }
        expected[scale] = ldexp((double)whole, exponent);
    }
    double totals[SCALES];
    shoal_exact_totals(test_world, sums, SCALES, totals);
    int wrong = 0;
    for (int scale = 0; scale < SCALES; scale++)
        wrong += totals[scale] != expected[scale];
    CHECK_EQUAL(wrong, 0);
}

int main(void) {
    return RUN_TESTS(TEST(block_sums_follow_one_tree), TEST(exact_sums_lose_nothing),
                     TEST(exact_sums_match_integers_at_every_scale));
}
