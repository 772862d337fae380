#include "mpi/random.h"
#include "mpi/types.h"
#include "tests/support/check.h"

#include <math.h>

/* Random123's published answers for Philox 4x32-10. A stream gives the last word first. */
static void streams_are_philox(void **state) {
    (void)state;
    shoal_random zeros = shoal_random_stream(0, 0, 0);
    CHECK(shoal_random_64(&zeros) == 0x9b00dbd8bc57ac4c);
    CHECK(shoal_random_64(&zeros) == 0xe169c58d6627e8d5);
    shoal_random pi = shoal_random_stream(0x299f31d0a4093822, 0x85a308d3, 0x0370734413198a2e);
    pi.counter.v[0] = 0x243f6a88;
    CHECK(shoal_random_64(&pi) == 0x24126ea15001e420);
    CHECK(shoal_random_64(&pi) == 0x94fdccebd16cfe09);
}

/* Each tolerance is about five standard errors. */
static void draws_have_their_moments(void **state) {
    (void)state;
    enum { DRAWS = 40000, FACES = 6 };
    shoal_random random = shoal_random_stream(3, SHOAL_FOR_ALGORITHM, 5);
    double uniform = 0;
    double powers[5] = {0};
    double faces[FACES] = {0};
    for (int i = 0; i < DRAWS; i++) {
        uniform += shoal_random_uniform(&random) / DRAWS;
        faces[shoal_random_below(&random, FACES)] += 1.0 / DRAWS;
        const double normal = shoal_random_normal(&random);
        for (int power = 1; power <= 4; power++)
            powers[power] += pow(normal, power) / DRAWS;
    }
    CHECK_NEAR(uniform, 0.5, 0.007);
    for (int face = 0; face < FACES; face++)
        CHECK_NEAR(faces[face], 1.0 / FACES, 0.01);
    CHECK_NEAR(powers[1], 0, 0.025);
    CHECK_NEAR(powers[2], 1, 0.035);
    CHECK_NEAR(powers[4], 3, 0.25);
}

static void shuffles_are_permutations(void **state) {
    (void)state;
    const int64_t counts[] = {1, 2, 3, 15, 16, 17, 64, 65, 1003, 4096, 4097};
    for (int i = 0; i < SHOAL_COUNT(counts); i++) {
        bool *is_taken = SHOAL_NEW(test_arena, bool, counts[i]);
        int64_t taken = 0;
        for (int64_t index = 0; index < counts[i]; index++) {
            const int64_t place = shoal_shuffled_place((uint64_t)i, index, counts[i]);
            if (place >= 0 && place < counts[i] && !is_taken[place]) {
                is_taken[place] = true;
                taken++;
            }
        }
        CHECK_EQUAL(taken, counts[i]);
    }
}

static void neighbours_land_anywhere_alike(void **state) {
    (void)state;
    enum { COUNT = 5, KEYS = 10000, PAIRS = COUNT * (COUNT - 1) };
    int seen[COUNT][COUNT] = {{0}};
    for (uint64_t key = 0; key < KEYS; key++)
        seen[shoal_shuffled_place(key, 0, COUNT)][shoal_shuffled_place(key, 1, COUNT)]++;
    const double expected = (double)KEYS / PAIRS;
    double chi_square = 0;
    for (int a = 0; a < COUNT; a++)
        for (int b = 0; b < COUNT; b++)
            chi_square += a == b ? 0 : pow(seen[a][b] - expected, 2) / expected;
    CHECK(chi_square < 50); /* 19 degrees of freedom exceed this once in 7,000 */
}

int main(void) {
    return RUN_TESTS(TEST(streams_are_philox), TEST(draws_have_their_moments),
                     TEST(shuffles_are_permutations), TEST(neighbours_land_anywhere_alike));
}
